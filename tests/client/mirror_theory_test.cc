// Checks Proposition 3 and Lemma 4 of "Bandit learning in concave N-person games" on the
// prox-mappings and the gradient estimator of mirror_descent.
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include "client/learners/learners.h"
#include "client/learners/mirror_map.h"
#include "tests/support/reference_kernels.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

using reference::Vector;

Seat MakeSeat(const ActionSet& set, FeedbackKind feedback, Index replicas) {
  return {.actions = set, .feedback = feedback, .rounds = 1, .replicas = {0, replicas}, .key = 9};
}

// Returns the slack of each of the set's inequalities.
Vector ComputeSlacks(const ActionSet& set, const Vector& x) {
  if (set.kind == ActionSet::Kind::kSimplex) return x;
  Vector slacks = set.kind == ActionSet::Kind::kBox ? reference::Add(x, -1, set.lower) : x;
  if (set.kind == ActionSet::Kind::kBudget) slacks.push_back(set.total - reference::Sum(x));
  for (std::size_t k = 0; k < set.upper.size(); ++k) slacks.push_back(set.upper[k] - x[k]);
  return slacks;
}

double BregmanDivergence(bool entropic, const ActionSet& set, const Vector& p, const Vector& x) {
  const Vector step = reference::Add(p, -1, x);
  if (!entropic) return reference::Dot(step, step) / 2;
  const Vector a = ComputeSlacks(set, p);
  const Vector b = ComputeSlacks(set, x);
  double sum = 0;
  for (std::size_t k = 0; k < a.size(); ++k) sum += a[k] * std::log(a[k] / b[k]);
  return sum;
}

// In the Euclidean norm, s ln s is 1/c-strongly convex on [0, c], and no slack here exceeds 3.
TEST(MirrorMap, ProxStepSatisfiesBregmanBoundsOfProposition3) {
  rc::detail::TestParams params;
  params.seed = 1;
  params.maxSuccess = 2000;
  rc::detail::TestListenerAdapter silent_listener;
  const auto property = [](std::uint64_t seed, bool entropic) {
    const ActionSet set = *rc::gen::element(ActionSet::Box({0, -1}, {3, 1}), ActionSet::Simplex(4),
                                            ActionSet::Budget(3, 2));
    const double strong_convexity = entropic ? 1.0 / 3 : 1;
    TestRandom random(seed);
    const auto map =
        MirrorMap::Create(entropic ? v1::REGULARIZER_ENTROPIC : v1::REGULARIZER_EUCLIDEAN,
                          MakeSeat(set, FeedbackKind::kVector, 1));
    map->Step({1, random.UniformBatch(set.size, 1, -2, 2)});
    const Vector x = GetColumn(map->point(), 0);
    const Batch direction = random.UniformBatch(set.size, 1, -4, 4);
    const double step = *rc::gen::element(0.001, 0.1, 1.0);
    map->Step({step, direction});
    const Vector next = GetColumn(map->point(), 0);
    const Vector y = reference::Scale(step, GetColumn(direction, 0));
    const Vector p = GetColumn(random.SampleFeasibleActions(set, 1).points, 0);
    const auto d = [&](const Vector& a, const Vector& b) {
      return BregmanDivergence(entropic, set, a, b);
    };
    const Vector x_minus_p = reference::Add(x, -1, p);
    const double intermediate_bound =
        d(p, x) - d(next, x) + reference::Dot(y, reference::Add(next, -1, p));
    constexpr double kTolerance = 1e-9;
    RC_ASSERT(d(p, x) >=
              strong_convexity / 2 * reference::Dot(x_minus_p, x_minus_p) - kTolerance);  // C.9a
    RC_ASSERT(d(p, next) <= intermediate_bound + kTolerance);                             // C.9b
    RC_ASSERT(intermediate_bound <= d(p, x) + reference::Dot(y, x_minus_p) +
                                        reference::Dot(y, y) / (2 * strong_convexity) +
                                        kTolerance);  // C.9c
  };
  const auto result =
      rc::detail::checkTestable(property, rc::detail::TestMetadata(), params, silent_listener);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << rc::toString(result);
}

// The mean of the estimate, measured from one small step from the centre of [-1, 1]^2, where the
// gradient of u = 2 x + x |x| - y is (2, -1). The gradient is 2-Lipschitz, with a kink that makes
// the bias exactly delta * 2 E|Z_x|^3 = delta * 8 / (3 pi), so Lemma 4's O(delta) is tight.
TEST(MirrorDescent, EstimatorBiasIsProportionalToRadius) {
  constexpr Index kReplicas = 400'000;
  const Seat seat = MakeSeat(ActionSet::Box({-1, -1}, {1, 1}), FeedbackKind::kBandit, kReplicas);
  for (const double delta : {0.8, 0.4, 0.2, 0.1}) {
    v1::Learner learner;
    learner.mutable_mirror_descent()->mutable_step()->set_scale(1e-3);
    learner.mutable_mirror_descent()->mutable_radius()->set_scale(delta);
    const auto player = MakeLearner(learner, seat).value();
    Actions played(seat.actions, kReplicas);
    player->Act(1, played);
    Batch payoffs(1, kReplicas);
    for (Index r = 0; r < kReplicas; ++r) {
      const double x = played.points(0, r);
      payoffs[r] = 2 * x + x * std::abs(x) - played.points(1, r);
    }
    player->Observe(played, {1, payoffs});
    Batch pivot(2, kReplicas);
    ASSERT_TRUE(player->Report(pivot));
    EXPECT_NEAR(Mean(pivot.row(0)) / 1e-3 - 2, delta * 8 / (3 * M_PI), 0.015) << delta;
    EXPECT_NEAR(Mean(pivot.row(1)) / 1e-3 + 1, 0, 0.015) << delta;
  }
}

}  // namespace
}  // namespace hannan
