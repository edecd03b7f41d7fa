#pragma once

#include "client/learners/rule.h"
#include "common/random.h"

namespace hannan {

// The base class of learners that compute a mixed strategy in each round. With finite actions it
// samples from the strategy, and on a simplex it plays the strategy itself.
class MixingPlayer : public Player {
 public:
  void Act(int round, Actions& actions) override {
    ComputeStrategy(round, strategy_);
    if (actions.indices.rows() == 0) {
      actions.points = strategy_;
    } else {
      SampleCategorical(strategy_, draws(round), actions.indices);
    }
  }

  bool Report(Batch& out) const override {
    Log(strategy_, out);
    return true;
  }

 protected:
  explicit MixingPlayer(const Seat& seat)
      : strategy_(MakeActionBatch(seat)), draws_(seat.keys(), Purpose::kAction, 1, seat.replicas) {}

  // Overwrites x with the round's probabilities.
  virtual void ComputeStrategy(int round, Batch& x) = 0;

  // Updates strategy() from the current state. With delayed feedback, PerContextPlayer may have
  // switched the state to another level since Act.
  void RecomputeStrategy(int round) { ComputeStrategy(round, strategy_); }

  const Batch& strategy() const { return strategy_; }
  const double* draws(int round) { return draws_.At(round); }

 private:
  Batch strategy_;
  UniformStream draws_;
};

}  // namespace hannan
