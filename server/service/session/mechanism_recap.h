#pragma once

#include <memory>

#include "server/store/journal/replayer.h"

namespace hannan {

// Repeats the queries of a resumed match's earlier rounds, so that a mechanism that keeps state
// reaches the state that it had, and checks its answers against the journal.
class MechanismRecap {
 public:
  // Covers the rounds up to `last_round`, which the journal must hold. `plan` must outlive it.
  static absl::StatusOr<std::unique_ptr<MechanismRecap>> Open(const Plan& plan, const Path& journal,
                                                              int last_round);

  bool is_finished() const {
    const bool between_rounds = driver_.awaited() == Awaited::kActions || driver_.finished();
    return between_rounds && driver_.rounds_played() >= last_round_;
  }
  // Writes the query that awaits its answer. Requires !is_finished().
  void WriteNextQuery(v1::Query& query);
  // Moves on to the next query. Returns InvalidArgumentError if `payoffs` differs from the journal.
  absl::Status AcceptPayoffs(const v1::Payoffs& payoffs);

 private:
  MechanismRecap(const Plan& plan, JournalReader journal, int last_round);
  // Advances until the driver awaits the mechanism or the recap is finished, supplying input from
  // the journal.
  absl::Status AdvanceToQuery();

  RoundDriver driver_;
  Replayer replayer_;
  int last_round_;
};

}  // namespace hannan
