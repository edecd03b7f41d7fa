#pragma once

#include "client/learners/rule.h"

namespace hannan {

// Summed payoffs S, and the strategy x = softmax(rate * S), where each replica has its own rate.
// The largest sum is kept at 0, so that exp cannot overflow at any rate.
class ExponentialWeights {
 public:
  explicit ExponentialWeights(const Seat& seat)
      : sums_(MakeActionBatch(seat)),
        weights_(sums_),
        total_(MakeReplicaBatch(seat)),
        max_sum_(total_),
        growth_(total_) {}

  void ComputeStrategy(const Batch& rate, Batch& x) {
    ComputeExpWeights(sums_, rate, x, total_);
    ForEachCell(x, [&](Index k, Index r) { x(k, r) /= total_[r]; });
  }

  void ComputeLogStrategy(const Batch& rate, Batch& out) const {
    ForEachCell(out, [&](Index k, Index r) { out(k, r) = rate[r] * sums_(k, r); });
    LogSoftmax(out, out);
  }

  // Adds v to S. Call it after ComputeStrategy, with the same rate. Returns a function that maps a
  // replica to its mix payoff, ln(sum x exp(rate * v)) / rate, and is valid until the next call.
  auto AddPayoffs(const Batch& rate, const Batch& v) {
    AddAndMaxRows(v, sums_, max_sum_);
    SubtractMaxSum();
    // The mix payoff is the growth of ln(sum exp(rate * S)) / rate, a form that cannot overflow.
    ComputeExpWeights(sums_, rate, weights_, growth_);
    ForEach(growth_.size(), [&](Index r) { growth_[r] /= total_[r]; });
    Log(growth_, growth_);
    return [max_sum = max_sum_.data(), growth = growth_.data(), rates = rate.data()](Index r) {
      return max_sum[r] + growth[r] / rates[r];
    };
  }

  void Declare(State& state) {
    state.Add("sums", sums_);
    state.OnLoad([this](const SavedState& /*loaded*/) {
      MaxRows(sums_, max_sum_);
      SubtractMaxSum();
    });
  }

 private:
  void SubtractMaxSum() {
    ForEachCell(sums_, [&](Index k, Index r) { sums_(k, r) -= max_sum_[r]; });
  }

  // State.
  Batch sums_;

  // Scratch.
  Batch weights_, total_, max_sum_, growth_;
};

}  // namespace hannan
