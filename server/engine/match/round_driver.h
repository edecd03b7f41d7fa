#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "server/engine/match/action_error_model.h"
#include "server/engine/match/local_players.h"
#include "server/engine/match/match_observer.h"
#include "server/engine/match/stopping.h"

namespace hannan {

// The input that a RoundDriver needs before its next Advance.
enum class Awaited : std::uint8_t {
  kFirstContexts,  // A mechanism's contexts for round 1, in mechanism_outputs().
  kActions,        // The actions of the seats that are not local, if any, in next_actions().
  kOutcomes,       // A mechanism's outcomes and next contexts, in mechanism_outputs().
  kNothing,        // Every replica has stopped, or has played its last round.
};

// Plays the rounds of a range of a match's replicas. The caller supplies whatever awaited() names,
// and calls Advance. It has no transport, thread or clock; one thread at a time may use it.
class RoundDriver {
 public:
  // `plan` must outlive the driver.
  explicit RoundDriver(const Plan& plan)
      : RoundDriver(plan, plan.replicas(), LocalSeats::kHosted) {}
  // Large groups are divided among the threads of `thread_pool`, unless it is null.
  RoundDriver(const Plan& plan, ReplicaRange replicas, LocalSeats local_seats,
              ThreadPool* thread_pool = nullptr);
  RoundDriver(const RoundDriver&) = delete;

  // `observer` must outlive the driver.
  void AddObserver(MatchObserver& observer) { observers_.push_back(&observer); }

  Awaited awaited() const { return awaited_; }
  bool finished() const { return awaited_ == Awaited::kNothing; }
  // Runs until the round is complete or more input is needed. The input must be valid, and the
  // match not finished. Returns an observer's error, after which the driver cannot continue.
  absl::Status Advance();

  // Writing to these two does not change round() or feedback().
  Actions& next_actions(int seat) { return next_inputs_->actions[seat]; }
  RoundOutputs& mechanism_outputs() const { return *evaluator_->external_outputs(); }
  // While kOutcomes is awaited, and for OnExternalInputs: the actions of the round in progress.
  const RoundInputs& next_inputs() const { return *next_inputs_; }
  // The seat's context in the next round, or null if it has none.
  const Context* next_context(int seat) const;
  // Whether `stop` may make the next round some replica's last.
  bool MayEndEarly() const;
  // Optional: does the part of the next round that needs no input, while the caller waits for it.
  void PrepareNoise() { players_.PrepareNoise(round_.number + 1); }

  const Plan& plan() const { return plan_; }
  ReplicaRange replicas() const { return evaluator_->block().replicas; }
  int rounds_played() const { return round_.number; }
  // The last round played, and a seat's feedback in it. There is none with kAllBatched.
  const Round& round() const { return round_; }
  const Feedback& feedback(int seat) const { return players_.feedback(seat); }
  // False if replica r stopped before that round. It then still has actions and feedback.
  bool IsInLastRound(Index r) const { return !FindEnd(r) || FindEnd(r)->round == round_.number; }

  // These three describe each replica as of its own last round. ReadMetrics writes this driver's
  // columns of `values`, which has the rows of the plan's SeriesTable.
  void ReadMetrics(Batch& values) const;
  double GetLastAction(int seat, Index member, Index component, Index r) const;
  // A record for each lane. Empty unless the seat is local.
  SavedState SaveLearnerState(int seat) const;

 private:
  absl::Status TakeFirstContexts();
  bool NeedsReports();
  absl::Status BeginRound();
  void EndRound();
  // Null while replica r is playing.
  const Stopping::End* FindEnd(Index r) const {
    return stopping_ ? stopping_->FindEnd(r) : nullptr;
  }

  const Plan& plan_;
  Round round_;
  // With external input, the next round's actions are staged apart, because the last round must
  // stay readable meanwhile. Otherwise they go directly into round_.
  std::optional<RoundInputs> staged_inputs_;
  RoundInputs* next_inputs_ = &round_;
  std::unique_ptr<Evaluator> evaluator_;
  Metrics metrics_;
  std::vector<RoundObserver*> metric_observers_;
  LocalPlayers players_;
  std::optional<ActionErrorModel> action_errors_;
  std::optional<Stopping> stopping_;
  std::vector<MatchObserver*> observers_;
  const int* next_recorded_round_;
  Awaited awaited_ = Awaited::kActions;
};

// The drivers of a match, which cover its replicas in order.
using Drivers = std::span<const std::unique_ptr<RoundDriver>>;

}  // namespace hannan
