// Mirror descent as in Bravo, Leslie and Mertikopoulos, "Bandit learning in concave N-person
// games".
#include "client/learners/mirror_map.h"
#include "client/learners/sphere_sampler.h"

namespace hannan {
namespace {

// Play X, receive a gradient v, and set X = Prox_X(step(t) * v).
class GradientMirrorDescent final : public Player {
 public:
  GradientMirrorDescent(std::unique_ptr<MirrorMap> pivot, Schedule step)
      : pivot_(std::move(pivot)), step_(std::move(step)) {}

  void Act(int /*round*/, Actions& actions) override { actions.points = pivot_->point(); }

  void Observe(const Actions& /*played*/, const Feedback& feedback) override {
    pivot_->Step({step_(feedback.round), feedback.values});
  }

  bool Report(Batch& out) const override { return pivot_->Report(out); }

  void Declare(State& state) override { pivot_->Declare(state); }

 private:
  std::unique_ptr<MirrorMap> pivot_;
  Schedule step_;
};

// With the ball of radius r around p inside the set, d its dimension and delta = min(radius(t), r):
// draw Z from the unit sphere, play X + delta * (Z - (X - p) / r), receive u, and step along
// the estimate v = (d / delta) * u * Z.
class BanditMirrorDescent final : public Player {
 public:
  BanditMirrorDescent(const Seat& seat, std::unique_ptr<MirrorMap> pivot, Schedule step,
                      Schedule radius)
      : set_(seat.actions),
        ball_(LargestBall(set_)),
        pivot_(std::move(pivot)),
        step_(std::move(step)),
        radius_(std::move(radius)),
        sphere_(seat),
        probes_(seat, set_.size),
        probe_(MakeActionBatch(seat)) {}

  void Act(int round, Actions& actions) override {
    const double delta = Min(radius_(round), ball_.radius);
    const double shrinkage = delta / ball_.radius;
    const double gain = static_cast<double>(ball_.dimension) / delta;
    sphere_.ComputeProbePoints(round, actions.points,
                               [&probe = probe_, &x = pivot_->point(), centre = ball_.centre.data(),
                                delta, shrinkage, gain](Index k, Index r, double z) {
                                 probe(k, r) = gain * z;
                                 return x(k, r) + delta * z - shrinkage * (x(k, r) - centre[k]);
                               });
  }

  void Observe(const Actions& /*played*/, const Feedback& feedback) override {
    pivot_->Step({step_(feedback.round), probes_.Recall(feedback, probe_), &feedback.values});
  }

  bool Report(Batch& out) const override { return pivot_->Report(out); }

  void Declare(State& state) override { pivot_->Declare(state); }

 private:
  ActionSet set_;
  Ball ball_;
  std::unique_ptr<MirrorMap> pivot_;
  Schedule step_;
  Schedule radius_;
  SphereSampler sphere_;
  FeedbackWeights probes_;
  Batch probe_;  // (d / delta) * Z.
};

}  // namespace

template <>
PlayerOr Make(const v1::MirrorDescent& parameters, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kContinuous, std::nullopt));
  const bool bandit = seat.feedback == FeedbackKind::kBandit;
  HANNAN_ASSIGN_OR_RETURN(Schedule step,
                          ReadStep(parameters, {1, default_power::GetMirrorStep(bandit)}));
  HANNAN_ASSIGN_OR_RETURN(
      Schedule radius,
      ReadSchedule("radius", parameters.has_radius(), parameters.radius(),
                   {LargestBall(seat.actions).radius, default_power::kMirrorRadius}));
  auto pivot = MirrorMap::Create(parameters.regularizer(), seat);
  if (!bandit) return std::make_unique<GradientMirrorDescent>(std::move(pivot), std::move(step));
  return std::make_unique<BanditMirrorDescent>(seat, std::move(pivot), std::move(step),
                                               std::move(radius));
}

}  // namespace hannan
