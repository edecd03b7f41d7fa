#pragma once

#include <limits>

#include "client/learners/bandit_player.h"

namespace hannan {

// The base class of bandit learners that compute an index from each action's mean payoff, and play
// an action of highest index. Untried actions are played first, and ties are broken uniformly.
class IndexPlayer : public BanditPlayer {
 public:
  void Declare(State& state) override {
    state.Add("means", means_);
    AddNonNegative(state, "counts", counts_);
    AddNonNegative(state, "squares", squares_);
    // A mean that is loaded without a count is treated as one observation.
    state.OnLoad([this](const SavedState& loaded) {
      if (FindArray(loaded, "means") && !FindArray(loaded, "counts")) counts_.Fill(1);
    });
  }

  LearnerCapabilities GetCapabilities() override {
    return {.freeze = [this] { frozen_ = true; }};
  }

 protected:
  explicit IndexPlayer(const Seat& seat)
      : BanditPlayer(seat),
        means_(MakeActionBatch(seat)),
        counts_(means_),
        squares_(MakeReplicaBatch(seat)),
        max_index_(squares_) {}

  // Overwrites x with the round's probabilities, exploration included.
  virtual void ComputeExploringStrategy(int round, Batch& x) = 0;
  bool frozen() const { return frozen_; }

  // Replaces the indices in x with the uniform strategy on the actions of highest index. An action
  // that has had no payoff gets the index `untried_index`.
  void ConvertToArgmaxStrategy(Batch& x,
                               double untried_index = std::numeric_limits<double>::infinity()) {
    ForEachCell(x, [&, untried_index](Index k, Index r) {
      const double index = x(k, r);
      x(k, r) = counts_(k, r) > 0 ? index : untried_index;
    });
    MaxRows(x, max_index_);
    ForEachCell(x, [&](Index k, Index r) { x(k, r) = x(k, r) == max_index_[r] ? 1.0 : 0.0; });
    Normalize(x, max_index_);
  }

  const Batch& means() const { return means_; }
  const Batch& counts() const { return counts_; }
  // The sum over all payoffs of the squared deviation from the mean of their action.
  const Batch& squares() const { return squares_; }

 private:
  void ComputeStrategy(int round, Batch& x) final {
    if (!frozen_) return ComputeExploringStrategy(round, x);
    x = means_;
    ConvertToArgmaxStrategy(x, -std::numeric_limits<double>::infinity());
  }

  // Welford's update.
  void ApplyObservation(const Observation& observation) final {
    observation.ForEachPayoff([&](Index a, Index r) {
      const double delta = observation.payoffs[r] - means_(a, r);
      const double n = ++counts_(a, r);
      means_(a, r) += delta / n;
      squares_[r] += delta * delta * (n - 1) / n;
    });
  }

  bool frozen_ = false;
  // State.
  Batch means_, counts_, squares_;

  // Scratch.
  Batch max_index_;
};

}  // namespace hannan
