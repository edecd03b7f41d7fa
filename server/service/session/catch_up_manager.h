#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "server/engine/match/round_driver.h"
#include "server/service/loop/executor.h"

namespace hannan {

// Returns a Recap with the seat's action and feedback in the driver's last round.
v1::ServerMessage MakeRecapMessage(const RoundDriver& driver, int seat);

// Recomputes the past rounds of seats that are catching up, by replaying the journal in batches on
// worker threads. It shares no state with the running match.
class CatchUpManager {
 public:
  using RecapsOrError = absl::StatusOr<std::vector<v1::ServerMessage>>;

  CatchUpManager(PlanPtr plan, Path journal_path, Executor& executor)
      : plan_(std::move(plan)), journal_path_(std::move(journal_path)), executor_(executor) {}

  bool is_fetching(int seat) const { return fetching_seats_.contains(seat); }

  // Starts reading the next batch of recaps after `observed_round`, up to `last_round`. Does
  // nothing if too many other seats are reading. `on_done` is called on the event loop, possibly
  // with an empty batch, and must keep this object alive.
  void FetchRecaps(int seat, int observed_round, int last_round,
                   std::function<void(const RecapsOrError&)> on_done);

  // Releases the seat's reader. A fetch in progress completes with an empty batch.
  void RemoveSeat(int seat) { readers_.erase(seat); }

 private:
  class RecapReader;

  PlanPtr plan_;
  Path journal_path_;
  Executor& executor_;
  std::map<int, std::shared_ptr<RecapReader>> readers_;
  std::set<int> fetching_seats_;
};

}  // namespace hannan
