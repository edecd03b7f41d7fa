#pragma once

#include "server/engine/feedback/feedback_channel.h"
#include "server/engine/plan/plan.h"

namespace hannan {

// Consecutive single seats that one learner plays in one batch, whose lanes are seats times
// replicas. Each seat plays exactly as it would alone, and a round takes fewer calls.
class SeatBatch {
 public:
  // Returns how many seats from `first_seat` on should share a learner; 1 means none.
  static int CountSeats(const Plan& plan, int first_seat, Index replica_count);

  // Every round is played in `round`, whose one-row batches become views of this object's. It and
  // `plan` must outlive this object.
  SeatBatch(const Plan& plan, int first_seat, int seat_count, ReplicaRange replicas, Round& round);
  SeatBatch(const SeatBatch&) = delete;

  // Writes the seats' actions for the next round.
  void Act(bool report);
  // Delivers their feedback for the round just evaluated.
  void Observe();

  LearnerView GetView(int member) const {
    return {.state = learner_.view.state, .first_lane = member * replica_count_};
  }

 private:
  SeatBatch(const Plan& plan, const Seat& seat, Round& round);

  Round& round_;
  int first_seat_;
  int seat_count_;
  Index replica_count_;  // Of each seat.
  const ActionSet& set_;
  LocalLearner learner_;
  FeedbackChannel channel_;
  Actions actions_;
  Batch exact_feedback_;
};

}  // namespace hannan
