#pragma once

#include "client/learners/learners.h"
#include "common/random.h"
#include "server/engine/spec/yaml.h"
#include "tests/support/reference_kernels.h"
#include "tests/support/support.h"

// Compares a learner, round by round, with a reference implementation for one replica.
namespace hannan {

// One round of a reference learner, which calls `play` with its mixed strategy or point and then
// updates its state from the result.
struct ReferenceRound {
  struct Result {
    int action;                // The action sampled from a mixed strategy.
    reference::Vector values;  // The feedback.
  };
  double t;
  reference::Vector direction;  // Uniform on the unit sphere.
  std::function<Result(const reference::Vector&)> play;
};
using ReferenceLearner = std::function<void(const ReferenceRound&)>;

// `reference_learner` is copied for each replica, state included. Payoffs lie in [0, 1].
inline void ExpectMatchesReference(const std::string& yaml, const ActionSet& set,
                                   FeedbackKind feedback,
                                   const ReferenceLearner& reference_learner) {
  constexpr Index kReplicas = 5;
  Seat seat;
  seat.actions = set;
  seat.feedback = feedback;
  seat.rounds = 300;
  seat.replicas = {0, kReplicas};
  seat.key = 11;
  v1::Learner learner;
  FieldOrigins origins;
  ASSERT_EQ(SetField("", yaml, "test", learner, origins), absl::OkStatus());
  const auto player = MakeLearner(learner, seat).value();
  std::vector<ReferenceLearner> reference_learners(kReplicas, reference_learner);
  UniformStream draws(seat.key, Purpose::kAction, 1, seat.replicas);
  NormalStream normals(seat.key, Purpose::kDirection, set.size, seat.replicas);
  SignStream signs(seat.key, Purpose::kDirection, seat.replicas);
  Actions actions(set, kReplicas);
  TestRandom random(12);
  for (int round = 1; round <= seat.rounds && !testing::Test::HasFailure(); ++round) {
    const Batch values = random.UniformBatch(seat.feedback_rows(), kReplicas);
    player->Act(round, actions);
    player->Observe(actions, {round, values});
    for (Index r = 0; r < kReplicas; ++r) {
      reference::Vector z(set.size);
      for (Index k = 0; k < set.size; ++k) z[k] = normals.At(round)[k * kReplicas + r];
      if (set.size == 1) z[0] = signs.At(round)(r);
      if (set.kind == ActionSet::Kind::kSimplex) {
        z = reference::Add(z, -Mean(z), reference::Vector(set.size, 1));
      }
      const auto play = [&](const reference::Vector& x) -> ReferenceRound::Result {
        const int action = reference::SampleAction(x, draws.At(round)[r]);
        if (set.finite()) {
          EXPECT_EQ(actions.indices[r], action) << yaml << ", round " << round;
        } else {
          EXPECT_THAT(GetColumn(actions.points, r),
                      testing::Pointwise(testing::DoubleNear(1e-9), x))
              << yaml << " on " << set.ToString() << ", round " << round;
        }
        return {action, GetColumn(values, r)};
      };
      reference_learners[r]({static_cast<double>(round),
                             reference::Scale(1 / std::sqrt(reference::Dot(z, z)), z), play});
    }
  }
}

}  // namespace hannan
