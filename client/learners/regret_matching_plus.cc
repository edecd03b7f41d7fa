// Regret matching+ as in Tammelin, "Solving large imperfect information games using CFR+":
//   play x in proportion to Q (uniformly if Q = 0), receive v, and set Q = max(0, Q + v - <x, v>).
#include "client/learners/mixing_player.h"

namespace hannan {
namespace {

class RegretMatchingPlus final : public MixingPlayer {
 public:
  explicit RegretMatchingPlus(const Seat& seat)
      : MixingPlayer(seat),
        strategies_(seat, seat.actions.size),
        regrets_(MakeActionBatch(seat)),
        scratch_(MakeReplicaBatch(seat)) {}

  void Observe(const Actions& /*played*/, const Feedback& feedback) override {
    const Batch& v = feedback.values;
    Dot(strategies_.Recall(feedback, strategy()), v, scratch_);
    ForEachCell(v, [&](Index k, Index r) {
      regrets_(k, r) = Max(regrets_(k, r) + (v(k, r) - scratch_[r]), 0);
    });
  }

  void Declare(State& state) override { AddNonNegative(state, "regrets", regrets_); }

 private:
  void ComputeStrategy(int /*round*/, Batch& x) override {
    SumRows(regrets_, scratch_);
    ForEachCell(x, [&, uniform = 1 / static_cast<double>(x.rows())](Index k, Index r) {
      x(k, r) = DivideOrZero(regrets_(k, r), scratch_[r]) + (scratch_[r] > 0 ? 0 : uniform);
    });
  }

  History<double> strategies_;
  Batch regrets_, scratch_;
};

}  // namespace

template <>
PlayerOr Make(const v1::RegretMatchingPlus& /*parameters*/, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kFiniteOrSimplex, FeedbackKind::kVector));
  return std::make_unique<RegretMatchingPlus>(seat);
}

}  // namespace hannan
