// Optimistic mirror descent as in Rakhlin and Sridharan, "Optimization, learning, and games with
// predictable sequences", with the latest gradient v as the prediction:
//   play Prox_X(step(t) * v), receive the next v, and set X = Prox_X(step(t) * v).
#include "client/learners/latest_vector.h"
#include "client/learners/mirror_map.h"

namespace hannan {
namespace {

class OptimisticMirrorDescent final : public Player {
 public:
  OptimisticMirrorDescent(const Seat& seat, v1::Regularizer regularizer, Schedule step)
      : step_(std::move(step)),
        latest_(seat),
        base_(MirrorMap::Create(regularizer, seat)),
        leading_(MirrorMap::Create(regularizer, seat)) {}

  void Act(int round, Actions& actions) override {
    leading_->CopyFrom(*base_);
    leading_->Step({step_(round), latest_.get()});
    actions.points = leading_->point();
  }

  void Observe(const Actions& /*played*/, const Feedback& feedback) override {
    base_->Step({step_(feedback.round), feedback.values});
    latest_.Update(feedback);
  }

  bool Report(Batch& out) const override { return leading_->Report(out); }

  void Declare(State& state) override {
    base_->Declare(state);
    latest_.Declare(state);
  }

 private:
  Schedule step_;
  LatestVector latest_;
  std::unique_ptr<MirrorMap> base_, leading_;
};

}  // namespace

template <>
PlayerOr Make(const v1::OptimisticMirrorDescent& parameters, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kContinuous, FeedbackKind::kVector));
  HANNAN_ASSIGN_OR_RETURN(Schedule step, ReadStep(parameters, {1, 0.5}));
  return std::make_unique<OptimisticMirrorDescent>(seat, parameters.regularizer(), std::move(step));
}

}  // namespace hannan
