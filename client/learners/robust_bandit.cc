// Tsallis-INF, rescaled and clipped for payoffs of any size and with heavy tails. After n payoffs:
//   play x_k = 1 / ((max G - G_k) / S + shift)^2, with S^2 = 3 V + (max G - min G)^2 / (2 n);
//   draw a, receive u, and add (u - centre) / x_a to G_a.
// The centre is the mean of the payoffs, and V the sum of their squared deviations, each clipped to
// +-4 S / n^(1/4). That limit widens like n^(1/4), so its bias fades. V fits the rate to the noise.
// The second term of S keeps every x_k at order 1 / n or more, so that a change is noticed.
//
// The effect of one payoff is bounded. A low payoff is clipped as above. A high one raises G_a by
// at most 0.7 S / sqrt(x_a), and the remainder is carried over to the action's next payoff.
// Dropping the remainder would undervalue an action with rare high payoffs.
#include <cmath>

#include "client/learners/bandit_player.h"
#include "client/learners/tsallis.h"

namespace hannan {
namespace {

class RobustBandit final : public BanditPlayer {
 public:
  explicit RobustBandit(const Seat& seat)
      : BanditPlayer(seat),
        delay_factor_(std::sqrt(1 + seat.max_delay.value_or(0) / kDelayScale)),
        gains_(MakeActionBatch(seat)),
        carry_(gains_),
        count_(MakeReplicaBatch(seat)),
        centre_(count_),
        squares_(count_),
        tsallis_(seat),
        max_gain_(count_),
        min_gain_(count_),
        scale_(count_),
        rate_(count_) {}

  void Declare(State& state) override {
    state.Add("gains", gains_);
    AddNonNegative(state, "owed", carry_);
    AddNonNegative(state, "count", count_);
    state.Add("centre", centre_);
    AddNonNegative(state, "squares", squares_);
    tsallis_.Declare(state);
  }

 private:
  static constexpr double kVarianceWeight = 3;
  static constexpr double kSpreadWeight = 0.5;
  static constexpr double kClipFactor = 4;
  static constexpr double kMaxIncreaseFactor = 0.7;
  static constexpr double kDelayScale = 50;

  void ApplyObservation(const Observation& observation) override {
    ComputeScale();  // A delayed payoff may belong to another context level than the last action.
    observation.ForEachPayoff([&](Index a, Index r) {
      if (count_[r] == 0) centre_[r] = observation.payoffs[r];
      const double n = ++count_[r];
      const double deviation = observation.payoffs[r] - centre_[r];
      // The first payoff that differs from the others sets the scale.
      const double scale = scale_[r] > 0 ? scale_[r] : std::abs(deviation);
      const double limit = scale_[r] > 0 ? kClipFactor * scale / std::sqrt(std::sqrt(n)) : scale;
      const double clipped = Clamp(deviation, -limit, limit);
      squares_[r] += clipped * clipped;
      centre_[r] += clipped / n;

      const double pending = Max(deviation, -limit) + carry_(a, r);
      const double applied =
          Min(pending, kMaxIncreaseFactor * scale * std::sqrt(observation.x(a, r)));
      carry_(a, r) = pending - applied;
      gains_(a, r) += applied / observation.x(a, r);
    });
  }

  void ComputeStrategy(int /*round*/, Batch& x) override {
    ComputeScale();
    ForEach(rate_.size(), [&](Index r) { rate_[r] = DivideOrZero(1, scale_[r]); });
    tsallis_.Solve(gains_, rate_, x);
  }

  // Writes S to `scale_`.
  void ComputeScale() {
    MaxRows(gains_, max_gain_);
    min_gain_ = max_gain_;
    ForEachRow(gains_, [&](Index k, Index r) { min_gain_[r] = Min(min_gain_[r], gains_(k, r)); });
    ForEach(scale_.size(), [&](Index r) {
      const double spread = max_gain_[r] - min_gain_[r];
      scale_[r] = delay_factor_ * std::sqrt(kVarianceWeight * squares_[r] +
                                            kSpreadWeight * spread * spread / Max(count_[r], 1));
    });
  }

  double delay_factor_;  // Multiplies S: with delayed payoffs, a high rate overshoots.

  // State.
  Batch gains_, carry_;
  Batch count_, centre_, squares_;
  TsallisStrategy tsallis_;

  // Scratch.
  Batch max_gain_, min_gain_, scale_, rate_;
};

}  // namespace

template <>
PlayerOr Make(const v1::RobustBandit& /*parameters*/, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kFinite, FeedbackKind::kBandit));
  return std::make_unique<RobustBandit>(seat);
}

}  // namespace hannan
