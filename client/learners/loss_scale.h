#pragma once

#include "absl/strings/str_join.h"
#include "client/learners/rule.h"

namespace hannan {

// Converts a payoff u to the loss (high - u) / range, for learners that assume losses in [0, 1].
// They keep their sums in payoff units and divide the step by the range, so it can widen during a
// match.
class LossScale {
 public:
  // `payoff_range` is the initial [low, high], and may be empty.
  static absl::StatusOr<LossScale> Create(absl::Span<const double> payoff_range, const Seat& seat) {
    if (payoff_range.empty()) return LossScale(seat, 1e300, -1e300);
    if (payoff_range.size() != 2 || !(payoff_range[0] < payoff_range[1])) {
      return PrependField("payoff_range", Invalid("must be [low, high] with low < high, not [",
                                                  absl::StrJoin(payoff_range, ", "), "]"));
    }
    HANNAN_RETURN_IF_ERROR(CheckEach("payoff_range", payoff_range, CheckFinite));
    return LossScale(seat, payoff_range[0], payoff_range[1]);
  }

  void WidenRange(const Batch& payoffs, const Batch& arrived) {
    ForEach(low_.size(), [&](Index r) {
      const double mask_offset = (1 - arrived[r]) * 1e300;
      low_[r] = Min(low_[r], payoffs[r] + mask_offset);
      high_[r] = Max(high_[r], payoffs[r] - mask_offset);
    });
  }

  double high(Index r) const { return high_[r]; }
  // Not positive until two different payoffs have been seen.
  double range(Index r) const { return high_[r] - low_[r]; }

  void Declare(State& state) {
    state.Add("low", low_);
    state.Add("high", high_);
  }

 private:
  LossScale(const Seat& seat, double low, double high)
      : low_(MakeReplicaBatch(seat, low)), high_(MakeReplicaBatch(seat, high)) {}

  Batch low_, high_;
};

}  // namespace hannan
