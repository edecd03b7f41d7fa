#pragma once

#include <cmath>

#include "client/learners/rule.h"

namespace hannan {

// The strategy of the leader regularised by the Tsallis entropy of order 1/2.
class TsallisStrategy {
 public:
  explicit TsallisStrategy(const Seat& seat)
      : shift_(MakeReplicaBatch(seat, 1)),
        root_(MakeActionBatch(seat)),
        max_gain_(shift_),
        total_(shift_),
        slope_(shift_) {}

  // Writes x = 1 / (rate * (max gains - gains) + shift)^2, with the shift for which x sums to 1.
  void Solve(const Batch& gains, const Batch& rate, Batch& x) {
    MaxRows(gains, max_gain_);
    // Newton's method on sum(x)^(-1/2) = 1, which is concave and nearly linear in the shift.
    const auto is_unconverged = [](double total) { return std::abs(total - 1) > 1e-9; };
    for (int i = 0; i < 50; ++i) {
      ForEachCell(x, [&](Index k, Index r) {
        root_(k, r) = 1 / (rate[r] * (max_gain_[r] - gains(k, r)) + shift_[r]);
        x(k, r) = root_(k, r) * root_(k, r);
      });
      SumRows(x, total_);
      if (std::ranges::none_of(total_.cells(), is_unconverged)) break;
      Dot(x, root_, slope_);
      ForEach(shift_.size(), [&](Index r) {
        const double newton_step = total_[r] * (std::sqrt(total_[r]) - 1) / slope_[r];
        shift_[r] = Max(shift_[r] + (is_unconverged(total_[r]) ? newton_step : 0.0), 1);
      });
    }
    ForEachCell(x, [&](Index k, Index r) { x(k, r) /= total_[r]; });
  }

  void Declare(State& state) {
    state.Add("shift", shift_);
    state.OnLoad([this](const SavedState& /*loaded*/) {
      for (double& shift : shift_.cells()) shift = Max(shift, 1);
    });
  }

 private:
  // State: the initial value for the next Newton iteration.
  Batch shift_;

  // Scratch.
  Batch root_, max_gain_, total_, slope_;
};

}  // namespace hannan
