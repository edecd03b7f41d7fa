#pragma once

#include <vector>

#include "common/player.h"

namespace hannan {

// A ring buffer with one batch for each recent round, which matches delayed feedback with the round
// that produced it. It stores nothing if the seat has no `max_delay`.
template <class T>
class History {
 public:
  History(const Seat& seat, Index rows)
      : ring_(seat.max_delay ? *seat.max_delay + 1 : 0, BasicBatch<T>(rows, seat.replicas.count)),
        recalled_(seat.max_delay ? rows : 0, seat.replicas.count) {}

  // Must be called in every round. Stores `current` for feedback.round. Returns, for each replica,
  // the value stored in the source round of its feedback, or zeros if no feedback arrived.
  const BasicBatch<T>& Recall(const Feedback& feedback, const BasicBatch<T>& current) {
    if (ring_.empty()) return current;  // NOLINT(bugprone-return-const-ref-from-parameter)
    const auto slot_count = static_cast<int>(ring_.size());
    ring_[feedback.round % slot_count] = current;
    for (Index r = 0; r < current.replicas(); ++r) {
      const int source_round = (*feedback.source_rounds)[r];
      const BasicBatch<T>& past = ring_[source_round % slot_count];
      for (Index k = 0; k < current.rows(); ++k) {
        recalled_(k, r) = source_round == 0 ? T{} : past(k, r);
      }
    }
    return recalled_;
  }

 private:
  std::vector<BasicBatch<T>> ring_;
  BasicBatch<T> recalled_;
};

// A History of the weights by which an update multiplies the feedback. A weight is returned as 0 if
// no feedback arrived, or if it is bandit feedback for an action that the player did not choose.
class FeedbackWeights {
 public:
  FeedbackWeights(const Seat& seat, Index rows)
      : is_bandit_(seat.feedback == FeedbackKind::kBandit),
        history_(seat, rows),
        zeros_(rows, seat.replicas.count) {}

  // See History::Recall.
  const Batch& Recall(const Feedback& feedback, const Batch& current) {
    return history_.Recall(feedback, feedback.own_action || !is_bandit_ ? current : zeros_);
  }

 private:
  bool is_bandit_;
  History<double> history_;
  Batch zeros_;
};

// Marks the replicas that have usable feedback, as FeedbackWeights defines it.
class ArrivalMask {
 public:
  explicit ArrivalMask(const Seat& seat) : weights_(seat, 1), ones_(1, seat.replicas.count, 1) {}

  // Must be called in every round. Returns 1 for each replica with usable feedback, or else 0.
  const Batch& Update(const Feedback& feedback) { return weights_.Recall(feedback, ones_); }

 private:
  FeedbackWeights weights_;
  Batch ones_;
};

}  // namespace hannan
