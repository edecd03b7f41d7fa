#include "tests/client/reference_learner.h"

namespace hannan {
namespace {

using reference::Vector;
constexpr auto kBandit = FeedbackKind::kBandit;
constexpr auto kVector = FeedbackKind::kVector;
const ActionSet kFinite = ActionSet::Finite(4);
const ActionSet kSimplex = ActionSet::Simplex(4);

TEST(Hedge, PlaysSoftmaxOfStepWeightedPayoffSums) {
  for (const double power : {1.0, 0.6, 0.0, -0.5}) {
    for (const ActionSet& set : {kFinite, kSimplex}) {
      ExpectMatchesReference(absl::StrCat("{hedge: {step: {scale: 0.3, power: ", power,
                                          "}, initial_scores: [0, 1, 2, -1]}}"),
                             set, kVector,
                             [power, y = Vector{0, 1, 2, -1}](const ReferenceRound& round) mutable {
                               y = reference::Add(y, 0.3 / std::pow(round.t, power),
                                                  round.play(reference::Softmax(y)).values);
                             });
    }
  }
}

// With the larger steps, exp(y) itself would overflow.
TEST(EpsilonHedge, AddsImportanceWeightedPayoffToPlayedAction) {
  for (const double scale : {1, 30, 3000}) {
    ExpectMatchesReference(
        absl::StrCat("{epsilon_hedge: {step: {scale: ", scale,
                     ", power: 0.8}, exploration: {scale: 2, power: 0.3}}}"),
        kFinite, kBandit, [scale, y = Vector(4)](const ReferenceRound& round) mutable {
          const double epsilon = std::min(1.0, 2 / std::pow(round.t, 0.3));
          const Vector x =
              reference::Add(Vector(4, epsilon / 4), 1 - epsilon, reference::Softmax(y));
          const auto [a, u] = round.play(x);
          y[a] += scale * u[0] / x[a] / std::pow(round.t, 0.8);
        });
  }
}

TEST(EpsilonHedge, StaysAccurateWhenExpOfEveryScoreUnderflows) {
  const Seat seat{.actions = ActionSet::Finite(2), .feedback = kBandit, .rounds = 400};
  v1::Learner learner;
  FieldOrigins origins;
  ASSERT_TRUE(
      SetField("epsilon_hedge", "{step: {}, exploration: {scale: 0.5}}", "", learner, origins)
          .ok());
  const auto player = MakeLearner(learner, seat).value();
  Actions played(seat.actions, 1);
  Batch report(2, 1);
  Vector y(2);
  for (int round = 1; round <= seat.rounds; ++round) {
    player->Act(round, played);
    ASSERT_TRUE(player->Report(report));
    const Vector x = reference::Add(Vector(2, 0.25), 0.5, reference::Softmax(y));
    ASSERT_NEAR(std::exp(report[0]), x[0], 1e-6) << round;
    player->Observe(played, {round, Batch(1, 1, -3)});
    y[played.indices[0]] -= 3 / std::exp(report[played.indices[0]]);
  }
  EXPECT_LT(std::ranges::max(y), -800);
}

TEST(AdaHedge, SetsRateFromCumulativeMixabilityGap) {
  for (const ActionSet& set : {kFinite, kSimplex}) {
    ExpectMatchesReference(
        "ada_hedge", set, kVector,
        [sums = Vector(4), gap = 0.0](const ReferenceRound& round) mutable {
          const double rate = std::log(4) / gap;
          const Vector x =
              gap == 0 ? Vector(4, 0.25) : reference::Softmax(reference::Scale(rate, sums));
          const Vector v = round.play(x).values;
          double mixture = 0;
          for (int k = 0; k < 4; ++k) mixture += x[k] * std::exp(rate * v[k]);
          gap += (gap == 0 ? std::ranges::max(v) : std::log(mixture) / rate) - reference::Dot(x, v);
          sums = reference::Add(sums, 1, v);
        });
  }
}

TEST(TsallisInf, PlaysRegularizedLeaderOfReducedVarianceLosses) {
  ExpectMatchesReference("{tsallis_inf: {payoff_range: [0, 1]}}", kFinite, kBandit,
                         [losses = Vector(4)](const ReferenceRound& round) mutable {
                           const double rate = 4 / std::sqrt(round.t);
                           const auto weights = [&](double level) {
                             Vector x = losses;
                             for (double& w : x) w = 4 / std::pow(rate * (w - level), 2);
                             return x;
                           };
                           const double min_loss = std::ranges::min(losses);
                           const Vector x = weights(reference::Bisect(
                               [&](double level) { return reference::Sum(weights(level)) - 1; },
                               min_loss - 1000, min_loss));
                           const auto [a, u] = round.play(x);
                           for (int k = 0; k < 4; ++k) {
                             const double baseline = x[k] >= rate * rate ? 0.5 : 0;
                             losses[k] += baseline + (k == a ? (1 - u[0] - baseline) / x[k] : 0);
                           }
                         });
}

TEST(Exp3Ix, PlaysSoftmaxOfImplicitExplorationLosses) {
  ExpectMatchesReference("{exp3_ix: {payoff_range: [0, 1]}}", kFinite, kBandit,
                         [losses = Vector(4)](const ReferenceRound& round) mutable {
                           const double rate = std::sqrt(std::log(4) / (4 * round.t));
                           const Vector x = reference::Softmax(reference::Scale(-rate, losses));
                           const auto [a, u] = round.play(x);
                           losses[a] += (1 - u[0]) / (x[a] + rate / 2);
                         });
}

TEST(OptimisticHedge, CountsLatestPayoffVectorTwice) {
  ExpectMatchesReference(
      "{optimistic_hedge: {step: {scale: 0.3}}}", kSimplex, kVector,
      [sums = Vector(4), v = Vector(4)](const ReferenceRound& round) mutable {
        v = round.play(reference::Softmax(reference::Scale(0.3, reference::Add(sums, 1, v))))
                .values;
        sums = reference::Add(sums, 1, v);
      });
}

TEST(RegretMatchingPlus, PlaysInProportionToClippedRegrets) {
  ExpectMatchesReference("regret_matching_plus", kSimplex, kVector,
                         [q = Vector(4)](const ReferenceRound& round) mutable {
                           const Vector x = reference::Sum(q) > 0
                                                ? reference::Scale(1 / reference::Sum(q), q)
                                                : Vector(4, 0.25);
                           const Vector v = round.play(x).values;
                           for (int k = 0; k < 4; ++k) {
                             q[k] = std::max(0.0, q[k] + v[k] - reference::Dot(x, v));
                           }
                         });
}

TEST(SwapHedge, PlaysStationaryDistributionOfPerActionStrategies) {
  ExpectMatchesReference(
      "{swap_hedge: {step: {power: 0.5}}}", kSimplex, kVector,
      [sums = std::vector(4, Vector(4))](const ReferenceRound& round) mutable {
        Vector x(4, 0.25);
        for (int step = 0; step < 30; ++step) {  // The power method.
          Vector next(4);
          for (int a = 0; a < 4; ++a) {
            next = reference::Add(
                next, x[a], reference::Softmax(reference::Scale(1 / std::sqrt(round.t), sums[a])));
          }
          x = next;
        }
        const Vector v = round.play(x).values;
        for (int a = 0; a < 4; ++a) sums[a] = reference::Add(sums[a], x[a], v);
      });
}

// ExpectMatchesReference reveals no profile, so this test simulates the rival itself.
TEST(QLearning, UpdatesPlayedActionWithLastProfileAsState) {
  const Seat seat{.actions = ActionSet::Finite(3),
                  .feedback = kBandit,
                  .rounds = 3000,
                  .key = 4,
                  .revealed = {ActionSet::Finite(3), ActionSet::Finite(2)}};
  v1::Learner learner;
  learner.mutable_q_learning()->set_decay(0.001);
  const auto player = MakeLearner(learner, seat).value();
  UniformStream draws(seat.key, Purpose::kAction, 1, {});
  std::vector<Actions> profile = {Actions(seat.actions, 1), Actions(seat.revealed[1], 1)};
  std::vector q(6, Vector(3));
  auto state = static_cast<int>(6 * *UniformStream(seat.key, Purpose::kDirection, 1, {}).At(1));
  TestRandom random(5);
  for (int t = 1; t <= seat.rounds; ++t) {
    const double u = *draws.At(t) / std::exp(-0.001 * t);
    const auto a = static_cast<int>(u < 1 ? static_cast<Index>(3 * u)
                                          : std::ranges::max_element(q[state]) - q[state].begin());
    player->Act(t, profile[0]);
    ASSERT_EQ(profile[0].indices[0], a) << t;
    const int next = 2 * a + (profile[1].indices[0] = random.UniformInt(2));
    const Batch payoff(1, 1, random.UniformInt(3) - 1);
    player->Observe(profile[0], {.round = t, .values = payoff, .profile = &profile});
    q[state][a] += 0.15 * (payoff[0] + 0.95 * std::ranges::max(q[next]) - q[state][a]);
    state = next;
  }
}

// Round 1 is played uniformly. Its payoff comes in round 2, when the strategy is different.
TEST(DelayedFeedback, IsWeightedByProbabilityInSourceRound) {
  const Seat seat{
      .actions = ActionSet::Finite(2), .feedback = kBandit, .rounds = 3, .max_delay = 1};
  v1::Learner learner;
  FieldOrigins origins;
  ASSERT_TRUE(SetField("epsilon_hedge",
                       "{step: {}, exploration: {power: 5}, initial_scores: [0, 3]}", "", learner,
                       origins)
                  .ok());
  const auto player = MakeLearner(learner, seat).value();
  std::vector<Actions> played(3, Actions(seat.actions, 1));
  for (const int round : {1, 2}) {
    player->Act(round, played[round - 1]);
    const IndexBatch source(1, 1, round - 1);
    player->Observe(played[round - 1],
                    {.round = round, .values = Batch(1, 1, round - 1), .source_rounds = &source});
  }
  player->Act(3, played[2]);
  Batch report(2, 1);
  ASSERT_TRUE(player->Report(report));
  Vector scores = {0, 3};
  scores[played[0].indices[0]] += 1 / 0.5;
  EXPECT_NEAR(std::exp(report[0]), 0.5 / 243 + (1 - 1.0 / 243) * reference::Softmax(scores)[0],
              1e-12);
}

TEST(FollowTheLeader, PlaysArgmaxOfSummedOrLatestPayoffs) {
  for (const double discount : {0, 1}) {
    ExpectMatchesReference(discount == 0 ? "best_response" : "fictitious_play", kFinite, kVector,
                           [discount, scores = Vector(4)](const ReferenceRound& round) mutable {
                             Vector x(4, round.t == 1 ? 0.25 : 0);
                             if (round.t > 1) {
                               x[std::ranges::max_element(scores) - scores.begin()] = 1;
                             }
                             scores = reference::Add(round.play(x).values, discount, scores);
                           });
  }
}

// With two actions a constant gap apart, the score difference before round t is normal, with mean
// gap * sum(step) and variance 2 sigma^2 * sum(step^2). Regret is gap * sum P(the worse action).
TEST(Hedge, MeanRegretMatchesTheClosedForm) {
  constexpr double kGap = 0.5;
  constexpr double kSigma = 2;
  double expected = 0;
  double mean = 0;
  double variance = 0;
  for (int t = 1; t <= 500; ++t) {
    for (int node = -800; node <= 800; ++node) {
      const double z = node / 100.0;
      expected += kGap * std::exp(-z * z / 2) / std::sqrt(2 * M_PI) / 100 /
                  (1 + std::exp(mean + std::sqrt(variance) * z));
    }
    const double step = 0.5 / std::pow(t, 0.6);
    mean += kGap * step;
    variance += 2 * kSigma * kSigma * step * step;
  }
  const auto regret = SimulateFinalMetrics(R"(
      game: {normal_form: {payoffs: [[[1.5, 0.5], [1, 0]], [[0, 1], [1, 0]]]}}
      feedback: {noise: {gaussian: {sigma: 2}}}
      players: [{count: 2, learner: {hedge: {step: {scale: 0.5, power: 0.6}}}}]
      rounds: 500
      replicas: 40000
      seed: 1)")["regret/0"];
  EXPECT_NEAR(Mean(regret), expected, 4 * StandardError(regret));
  EXPECT_LT(StandardError(regret), 0.01 * expected);
}

}  // namespace
}  // namespace hannan
