// EXP3-IX as in Neu, "Explore no more", with its anytime rate = sqrt(ln K / (K t)):
//   play x = softmax(-rate * L), draw a, receive a loss, and set L_a += loss / (x_a + rate / 2).
#include <cmath>

#include "client/learners/bandit_player.h"
#include "client/learners/loss_scale.h"

namespace hannan {
namespace {

class Exp3Ix final : public BanditPlayer {
 public:
  Exp3Ix(const Seat& seat, Schedule rate, LossScale scale)
      : BanditPlayer(seat),
        rate_(std::move(rate)),
        scale_(std::move(scale)),
        losses_(MakeActionBatch(seat)),
        scratch_(MakeReplicaBatch(seat)) {}

  void Declare(State& state) override {
    state.Add("losses", losses_);
    scale_.Declare(state);
  }

 private:
  void ComputeStrategy(int round, Batch& x) override {
    ForEach(scratch_.size(), [&, rate = rate_(round)](Index r) {
      scratch_[r] = -DivideOrZero(rate, scale_.range(r));
    });
    ForEachCell(x, [&](Index k, Index r) { x(k, r) = scratch_[r] * losses_(k, r); });
    Softmax(x, x, scratch_);
  }

  void ApplyObservation(const Observation& observation) override {
    scale_.WidenRange(observation.payoffs, observation.arrived);
    const double rate = rate_(observation.round);
    observation.ForEachPayoff([&](Index a, Index r) {
      losses_(a, r) += (scale_.high(r) - observation.payoffs[r]) / (observation.x(a, r) + rate / 2);
    });
  }

  Schedule rate_;
  LossScale scale_;
  Batch losses_;  // In payoff units.
  Batch scratch_;
};

}  // namespace

template <>
PlayerOr Make(const v1::Exp3Ix& parameters, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kFinite, FeedbackKind::kBandit));
  const double action_count = Max(static_cast<double>(seat.actions.size), 2);
  HANNAN_ASSIGN_OR_RETURN(Schedule rate,
                          ReadSchedule("rate", parameters.has_rate(), parameters.rate(),
                                       {std::sqrt(Log(action_count) / action_count), 0.5}));
  HANNAN_ASSIGN_OR_RETURN(LossScale scale, LossScale::Create(parameters.payoff_range(), seat));
  return std::make_unique<Exp3Ix>(seat, std::move(rate), std::move(scale));
}

}  // namespace hannan
