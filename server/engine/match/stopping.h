#pragma once

#include <vector>

#include "server/engine/plan/plan.h"

namespace hannan {

// Implements `stop.stable_for`: finds the round in which each replica of a block has been stable
// for long enough, and keeps its results as of that round.
class Stopping {
 public:
  struct End {
    int round = 0;
    std::vector<double> values;  // One for each row of the plan's SeriesTable.
    // One for each seat. A state has a record for each member.
    Point actions;
    std::vector<SavedState> states;
  };

  // Allocates round.changed_at. `plan` and `metrics` must outlive this object.
  Stopping(const Plan& plan, const Metrics& metrics, Round& round);

  // Call after the learners have observed `round`. Updates its `changed_at`, and removes the
  // replicas that stop from its `playing`.
  void Update(Round& round);

  // Null while replica r is playing.
  const End* FindEnd(Index r) const { return ends_[r].round > 0 ? &ends_[r] : nullptr; }
  // False if no replica can stop in `round`.
  bool MayStopIn(int round) const { return round >= next_check_; }

 private:
  void RecordChanges(Round& round);
  End MakeEnd(const Round& round, Index r, const Batch& values) const;

  const Plan& plan_;
  const Metrics& metrics_;
  std::vector<Actions> previous_actions_;
  std::vector<End> ends_;
  Index next_check_ = plan_.stable_for();
};

}  // namespace hannan
