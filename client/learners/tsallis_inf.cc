// Tsallis-INF as in Zimmert and Seldin, "Tsallis-INF: an optimal algorithm for stochastic and
// adversarial bandits", with their reduced-variance estimator:
//   play x_k = 4 / (rate * (L_k - v))^2, with rate = 4 / sqrt(t) and v such that x sums to 1;
//   draw a, receive a loss, and add B_k + [k = a] (loss - B_k) / x_k to each L_k,
//   where B_k is 1/2 if x_k >= rate^2 and otherwise 0.
#include <cmath>

#include "client/learners/bandit_player.h"
#include "client/learners/loss_scale.h"
#include "client/learners/tsallis.h"

namespace hannan {
namespace {

class TsallisInf final : public BanditPlayer {
 public:
  TsallisInf(const Seat& seat, LossScale scale)
      : BanditPlayer(seat),
        scale_(std::move(scale)),
        gains_(MakeActionBatch(seat)),
        tsallis_(seat),
        scaled_rate_(MakeReplicaBatch(seat)) {}

  void Declare(State& state) override {
    state.Add("gains", gains_);
    tsallis_.Declare(state);
    scale_.Declare(state);
  }

 private:
  void ApplyObservation(const Observation& observation) override {
    scale_.WidenRange(observation.payoffs, observation.arrived);
    const Batch& x = observation.x;
    const auto baseline = [&, rate_squared = 16.0 / observation.round](Index k, Index r) {
      const double half_range = observation.arrived[r] * scale_.range(r) / 2;
      return x(k, r) >= rate_squared ? half_range : 0.0;
    };
    ForEachCell(gains_, [&, baseline](Index k, Index r) { gains_(k, r) -= baseline(k, r); });
    observation.ForEachPayoff([&](Index a, Index r) {
      gains_(a, r) -= (scale_.high(r) - observation.payoffs[r] - baseline(a, r)) / x(a, r);
    });
  }

  // With z = rate * (L - min L) / 2, x is 1 / (z + shift)^2 for a shift of at least 1.
  void ComputeStrategy(int round, Batch& x) override {
    const double half_rate = 2 / std::sqrt(round);
    ForEach(scaled_rate_.size(), [&, half_rate](Index r) {
      scaled_rate_[r] = DivideOrZero(half_rate, scale_.range(r));
    });
    tsallis_.Solve(gains_, scaled_rate_, x);
  }

  LossScale scale_;
  Batch gains_;  // -L, in payoff units.
  TsallisStrategy tsallis_;
  Batch scaled_rate_;
};

}  // namespace

template <>
PlayerOr Make(const v1::TsallisInf& parameters, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kFinite, FeedbackKind::kBandit));
  HANNAN_ASSIGN_OR_RETURN(LossScale scale, LossScale::Create(parameters.payoff_range(), seat));
  return std::make_unique<TsallisInf>(seat, std::move(scale));
}

}  // namespace hannan
