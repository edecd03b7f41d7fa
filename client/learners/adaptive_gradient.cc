// Projected gradient ascent with the step of Streeter and McMahan, "Less regret via online
// conditioning": x = Project(x + D v / sqrt(2 * sum of |v|^2 so far)), with D the set's diameter.
#include <cmath>

#include "client/learners/mirror_map.h"
#include "client/learners/sphere_sampler.h"

namespace hannan {
namespace {

class AdaptiveGradient final : public Player {
 public:
  explicit AdaptiveGradient(const Seat& seat)
      : set_(seat.actions),
        diameter_(ComputeDiameter(set_)),
        pivot_(MirrorMap::Create(v1::REGULARIZER_EUCLIDEAN, seat)),
        v_(MakeActionBatch(seat)),
        squares_(MakeReplicaBatch(seat)),
        scratch_(MakeReplicaBatch(seat)) {}

  void Act(int /*round*/, Actions& actions) override { actions.points = pivot_->point(); }

  void Observe(const Actions& /*played*/, const Feedback& feedback) override {
    v_ = feedback.values;
    ProjectToTangentSpace(set_, v_, scratch_);
    Dot(v_, v_, scratch_);
    ForEach(squares_.size(), [&](Index r) {
      squares_[r] += scratch_[r];
      scratch_[r] = DivideOrZero(1, std::sqrt(2 * squares_[r]));
    });
    pivot_->Step({diameter_, v_, &scratch_});
  }

  bool Report(Batch& out) const override { return pivot_->Report(out); }

  void Declare(State& state) override {
    pivot_->Declare(state);
    AddNonNegative(state, "squares", squares_);
  }

 private:
  ActionSet set_;
  double diameter_;
  std::unique_ptr<MirrorMap> pivot_;
  Batch v_, squares_, scratch_;
};

}  // namespace

template <>
PlayerOr Make(const v1::AdaptiveGradient& /*parameters*/, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kContinuous, FeedbackKind::kVector));
  return std::make_unique<AdaptiveGradient>(seat);
}

}  // namespace hannan
