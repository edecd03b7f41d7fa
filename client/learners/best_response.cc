// Two baselines with no regret guarantee. Each plays an action of highest score, breaking ties
// uniformly. Fictitious play (Brown) scores by all payoff vectors so far, greedy best response by
// the last one.
#include "client/learners/mixing_player.h"

namespace hannan {
namespace {

class FollowTheLeader final : public MixingPlayer {
 public:
  FollowTheLeader(const Seat& seat, double discount)
      : MixingPlayer(seat),
        discount_(discount),
        arrivals_(seat),
        scores_(MakeActionBatch(seat)),
        scratch_(MakeReplicaBatch(seat)) {}

  void Observe(const Actions& /*played*/, const Feedback& feedback) override {
    const Batch& arrived = arrivals_.Update(feedback);
    ForEachCell(scores_, [&, decay = 1 - discount_](Index k, Index r) {
      scores_(k, r) = (1 - decay * arrived[r]) * scores_(k, r) + feedback.values(k, r);
    });
  }

  void Declare(State& state) override { state.Add("scores", scores_); }

 private:
  void ComputeStrategy(int /*round*/, Batch& x) override {
    MaxRows(scores_, scratch_);
    ForEachCell(x, [&](Index k, Index r) { x(k, r) = scores_(k, r) == scratch_[r] ? 1 : 0; });
    Normalize(x, scratch_);
  }

  double discount_;
  ArrivalMask arrivals_;
  Batch scores_, scratch_;
};

PlayerOr MakeFollowTheLeader(const Seat& seat, double discount) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kFiniteOrSimplex, FeedbackKind::kVector));
  return std::make_unique<FollowTheLeader>(seat, discount);
}

}  // namespace

template <>
PlayerOr Make(const v1::FictitiousPlay& /*parameters*/, const Seat& seat) {
  return MakeFollowTheLeader(seat, 1);
}

template <>
PlayerOr Make(const v1::BestResponse& /*parameters*/, const Seat& seat) {
  return MakeFollowTheLeader(seat, 0);
}

}  // namespace hannan
