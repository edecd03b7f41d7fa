#pragma once

#include "client/learners/rule.h"

namespace hannan {

// Scores y, and the strategy x = epsilon / K + (1 - epsilon) * softmax(y). Only one score changes
// per round, so the weights exp(y) are cached and only that weight is recomputed.
class ExploringSoftmax {
 public:
  explicit ExploringSoftmax(Batch scores)
      : scores_(std::move(scores)),
        weights_(scores_),
        totals_(1, scores_.replicas()),
        updated_weights_(totals_) {
    for (Index r = 0; r < scores_.replicas(); ++r) SubtractMaxScore(r);
  }

  // Samples an action a from x for each uniform variate in `u`, and writes 1 / x_a to
  // `importance_weights`.
  void SampleActions(double epsilon, const double* u, IndexBatch& a, Batch& importance_weights) {
    epsilon_ = epsilon;
    if (SampleWithExploration(weights_, epsilon, u, totals_, importance_weights, a)) return;
    for (Index r = 0; r < totals_.size(); ++r) {
      if (totals_[r] < 1 / kMaxWeightTotal || totals_[r] > kMaxWeightTotal) SubtractMaxScore(r);
    }
    SampleWithExploration(weights_, epsilon, u, totals_, importance_weights, a);
  }

  // In each replica r, adds gain(r) to the score of action a[r].
  template <class Gain>
  void AddToScores(const IndexBatch& a, Gain gain) {
    for (Index r = 0; r < a.size(); ++r) updated_weights_[r] = scores_(a[r], r) += gain(r);
    Exp(updated_weights_, updated_weights_);
    for (Index r = 0; r < a.size(); ++r) weights_(a[r], r) = updated_weights_[r];
  }

  // Writes ln x. Call it directly after SampleActions.
  void ComputeLogStrategy(Batch& out) const {
    ForEachCell(out, [&, floor = epsilon_ / static_cast<double>(out.rows())](Index k, Index r) {
      out(k, r) = floor + (1 - epsilon_) * weights_(k, r) / totals_[r];
    });
    Log(out, out);
  }

  void Declare(State& state) {
    state.Add("scores", scores_);
    state.Add("weights", weights_);
    state.OnLoad([this](const SavedState& loaded) {
      for (Index r = 0; !FindArray(loaded, "weights") && r < scores_.replicas(); ++r) {
        SubtractMaxScore(r);
      }
    });
  }

 private:
  // Makes the replica's largest score 0, which changes no probability.
  void SubtractMaxScore(Index r) {
    double max_score = scores_(0, r);
    for (Index k = 1; k < scores_.rows(); ++k) max_score = Max(max_score, scores_(k, r));
    for (Index k = 0; k < scores_.rows(); ++k) weights_(k, r) = Exp(scores_(k, r) -= max_score);
  }

  // State.
  Batch scores_;
  Batch weights_;  // exp(scores_).

  // Scratch.
  double epsilon_ = 0;
  Batch totals_, updated_weights_;
};

}  // namespace hannan
