// Invariants of every game. Each test checks a quantity that the game computes against its payoffs.
#include <set>

#include "server/engine/match/round_driver.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

const std::string kThreePlayers =
    "normal_form: {payoffs: [[[[1, 7], [4, 2], [0, 3]]], [[[5, 1], [2, 8], [6, 4]]], "
    "[[[3, 9], [7, 0], [2, 5]]]]}";

// A new game adds a line here.
const std::vector<std::string> kGames = {
    kThreePlayers,
    kThreePlayers + ", mixed: true",
    "normal_form: {payoffs: [[[2, 0], [0, 1]], [[0, 1], [1, 0]]]}, mixed: true",
    "cournot: {intercept: 10, slope: 1, costs: [1, 2, 9.5], capacities: [1, 4, 4]}",
    "kelly: {gains: [3, 9], budgets: [2, 1], quantities: [1, 0.4], barriers: [0.5, 0.2]}",
    "pricing: {qualities: [2, 2.5, 1], costs: [1, 1.2, 0.5], mu: 0.25}",
    "pricing: {qualities: [2, 2.5], costs: [1, 1.2], mu: 0.25, prices: {count: 4}}",
    "pricing: {qualities: [2, 3, 2, 3, 2, 3, 2], costs: [1, 1, 1, 1, 1, 1, 2], mu: 0.5, prices: "
    "{count: 7}}",
    "auction: {price: first, values: [1, 2, 3, 3], bids: {count: 3}}",
    "auction: {price: second, values: [1, 2, 3, 3], bids: {count: 3}}",
    "auction: {price: all_pay, values: [1, 2, 3], reserve: 1.2, bids: {count: 4}}",
    "auction: {price: second, values: [1, 2, 3], reserve: 1.2, bids: {count: 4}}",
    "classic: rock_paper_scissors, mixed: true",
    "random: {actions: [2, 4, 3], seed: 5}",
    "congestion: {costs: [[1, 2], [0, 0, 1], [3]], groups: [{count: 3, routes: [[0], [1, 2]]}, "
    "{routes: [[0, 1], [1], []]}]}",
    "network: {ring: {size: 4}, edge_game: stag_hunt}",
    "network: {barabasi_albert: {size: 4, attachments: 1}, linear_quadratic: {intercept: 1, "
    "influence: -0.3, upper: 2}}",
};

// These games change between rounds, so they have no fixed payoffs to check against.
const std::vector<std::string> kChangingGames = {
    "auction: {price: first, private_values: [{count: 3, uniform: {upper: 1, levels: 4}}]}",
    "auction: {price: all_pay, reserve: 0.3, bids: {lower: 0, upper: 1}, private_values: [{count: "
    "2, listed: {values: [1, 0.5], probabilities: [0.3, 0.7]}}]}",
    "auction: {price: second, budgets: [2, 3], private_values: [{count: 2, uniform: {upper: 1}}]}",
    "states: {games: [stag_hunt, prisoners_dilemma], switch_every: 3}",
    "states: {games: [shapley, rock_paper_scissors], observed: true, transitions: [[0.5, 0.5], "
    "[0.2, 0.8]]}",
    "population: {game: stag_hunt, size: 6}",
};

class EveryGame : public testing::TestWithParam<std::string> {
 protected:
  static std::string MakeSpec(const std::string& extra_fields) {
    const bool forms_groups =
        GetParam().starts_with("network") || GetParam().starts_with("population");
    return absl::StrCat("{game: {", GetParam(), "}, rounds: 40, seed: 3, ",
                        forms_groups ? "players: [{group: false}], " : "", extra_fields, "}");
  }

  Round CreateRandomRound() {
    Round round = game_.NewRound(1);
    for (int i = 0; i < game_.player_count(); ++i) {
      round.actions[i] = random_.SampleFeasibleActions(game_.role(i).actions, 1);
    }
    evaluator_->EvaluateRound(round);
    return round;
  }

  double ComputeDeviationPayoff(Round round, int player, const Actions& deviation) const {
    round.actions[player] = deviation;
    evaluator_->EvaluateRound(round);
    return round.outcomes[player].payoff[0];
  }

  // Returns the largest total gain of one fixed action over `rounds`, found by random search.
  double SearchMaxGain(const std::vector<Round>& rounds, int player) {
    const ActionSet& set = game_.role(player).actions;
    Actions best = rounds[0].actions[player];
    double max_gain = -HUGE_VAL;
    for (int trial = 0; trial < 1500; ++trial) {
      Actions candidate = random_.SampleFeasibleActions(set, 1);
      if (!set.finite() && trial > 50) {
        const double radius = 2 * ComputeDiameter(set) * std::pow(0.99, trial);
        for (Index k = 0; k < set.size; ++k) {
          candidate.points[k] = best.points[k] + random_.Uniform(-radius, radius);
        }
        Project(set, candidate.points);
      }
      double gain = 0;
      for (const Round& round : rounds) {
        gain += ComputeDeviationPayoff(round, player, candidate) - round.outcomes[player].payoff[0];
      }
      if (gain > max_gain) std::tie(max_gain, best) = std::tie(gain, candidate);
      if (set.finite() && trial > 20 * set.size) break;
    }
    return max_gain;
  }

  PlanPtr plan_ = CreatePlanOrDie(MakeSpec(""));
  const Game& game_ = plan_->game();
  std::unique_ptr<Evaluator> evaluator_ = game_.NewEvaluator({});
  TestRandom random_{1};
};

TEST_P(EveryGame, VectorHoldsTheDeviationsOrTheGradient) {
  const Round round = CreateRandomRound();
  for (int i = 0; i < game_.player_count(); ++i) {
    const ActionSet& set = game_.role(i).actions;
    for (int k = 0; k < set.size; ++k) {
      Actions up = round.actions[i];
      Actions down = up;
      if (set.finite()) {
        up.indices[0] = k;
        EXPECT_NEAR(round.outcomes[i].vector[k], ComputeDeviationPayoff(round, i, up), 1e-12);
        continue;
      }
      up.points[k] += 1e-6;
      down.points[k] -= 1e-6;
      EXPECT_NEAR(
          round.outcomes[i].vector[k],
          (ComputeDeviationPayoff(round, i, up) - ComputeDeviationPayoff(round, i, down)) / 2e-6,
          1e-6);
    }
  }
}

TEST_P(EveryGame, BestResponseGainMatchesASearch) {
  const Round round = CreateRandomRound();
  for (int i = 0; i < game_.player_count(); ++i) {
    Round copy = round;
    evaluator_->EvaluateRound(copy);
    const double gain = evaluator_->ComputeBestResponseGain(copy, i, 0);
    EXPECT_NEAR(gain, SearchMaxGain({round}, i), 1e-5);
  }
}

TEST_P(EveryGame, RegretMatchesOrBoundsASearch) {
  if (!game_.capabilities().regret) return;
  const std::vector rounds = {CreateRandomRound(), CreateRandomRound(), CreateRandomRound()};
  for (int i = 0; i < game_.player_count(); ++i) {
    const auto evaluator = game_.NewEvaluator(evaluator_->block());
    const auto tracker = evaluator->NewRegretTracker(i);
    for (Round round : rounds) {
      evaluator->EvaluateAndAccumulate(round, round);
      tracker->Add(round);
    }
    if (game_.capabilities().exact_regret) {
      EXPECT_NEAR(tracker->GetRegret(3, 0), SearchMaxGain(rounds, i), 1e-5);
    } else {
      EXPECT_GE(tracker->GetRegret(3, 0), SearchMaxGain(rounds, i));
    }
  }
}

TEST_P(EveryGame, ResultsDoNotDependOnWhetherVectorsAreComputed) {
  const auto evaluate = [&](bool vectors) {
    Round round = game_.NewRound(7);
    const auto evaluator = game_.NewEvaluator({.replicas = {0, 7}, .vectors = vectors});
    TestRandom random(2);
    std::vector<double> values;
    for (int i = 0; i < game_.player_count(); ++i) {
      const auto tracker = evaluator->NewRegretTracker(i);
      for (int t = 0; t < 3; ++t) {
        for (int j = 0; j < game_.player_count(); ++j) {
          round.actions[j] = random.SampleFeasibleActions(game_.role(j).actions, 7);
        }
        evaluator->EvaluateRound(round);
        tracker->Add(round);
      }
      for (Index r = 0; r < 7; ++r) {
        values.insert(values.end(), {round.outcomes[i].payoff[r], tracker->GetRegret(3, r),
                                     evaluator->ComputeBestResponseGain(round, i, r)});
      }
    }
    return values;
  };
  EXPECT_EQ(evaluate(false), evaluate(true));
}

TEST_P(EveryGame, NoPlayerGainsByDeviatingFromTheEquilibrium) {
  if (!plan_->equilibrium() || game_.role(0).actions.finite()) return;
  Round round = game_.NewRound(1);
  for (int i = 0; i < game_.player_count(); ++i) {
    round.actions[i].points = Broadcast((*plan_->equilibrium())[i], 1);
  }
  evaluator_->EvaluateRound(round);
  for (int i = 0; i < game_.player_count(); ++i) EXPECT_LT(SearchMaxGain({round}, i), 1e-12);
}

TEST_P(EveryGame, WorstPayoffIsATightLowerBound) {
  std::vector<double> min_payoffs(game_.player_count(), HUGE_VAL);
  for (int trial = 0; trial < 3000; ++trial) {
    Round round = CreateRandomRound();
    for (int i = 0; i < game_.player_count(); ++i) {
      const ActionSet& set = game_.role(i).actions;
      if (set.finite() && trial % 2 == 0) {
        round.actions[i].indices[0] = random_.UniformInt(2) * (set.size - 1);
      }
      if (set.finite()) continue;
      round.actions[i].points = random_.UniformBatch(set.size, 1, -100, 100);
      Project(set, round.actions[i].points);
    }
    evaluator_->EvaluateRound(round);
    for (int i = 0; i < game_.player_count(); ++i) {
      min_payoffs[i] = std::min(min_payoffs[i], round.outcomes[i].payoff[0]);
    }
  }
  for (int i = 0; i < game_.player_count(); ++i) {
    EXPECT_GE(min_payoffs[i], game_.GetWorstPayoff(i) - 1e-12);
    EXPECT_LE(min_payoffs[i], game_.GetWorstPayoff(i) + 1e-3);
  }
}

class EveryMatch : public EveryGame {};

TEST_P(EveryMatch, ARoundAllocatesNothing) {
  const std::string kind = game_.role(0).context.empty() ? "vector" : "bandit";
  const PlanPtr plan =
      CreatePlanOrDie(MakeSpec("feedback: {kind: " + kind + ", noise: {student_t: {sigma: 1}}}"));
  RoundDriver driver(*plan, {0, 9}, LocalSeats::kHosted);
  std::vector<Actions> profile;
  for (int i = 0; i < game_.player_count(); ++i) {
    profile.push_back(random_.SampleFeasibleActions(game_.role(i).actions, 9));
  }
  const long allocation_count = GetAllocationCount();
  for (int round = 0; round < 9; ++round) {
    for (int i = 0; i < game_.player_count(); ++i) driver.next_actions(i) = profile[i];
    ASSERT_TRUE(driver.Advance().ok());
  }
  EXPECT_EQ(GetAllocationCount(), allocation_count);
}

TEST_P(EveryMatch, ResultsDoNotDependOnBatchSizeThreadCountOrSimdTarget) {
  const std::string noisy_fields =
      "feedback: {kind: bandit, noise: {gaussian: {sigma: 1}}}, replicas: ";
  const FinalMetrics expected = SimulateFinalMetrics(MakeSpec(noisy_fields + "300"), 1);
  ForEachSimd([&] {
    for (const auto& [replicas, threads] : {std::pair(1, 1), {37, 3}}) {
      for (const auto& [name, values] :
           SimulateFinalMetrics(MakeSpec(noisy_fields + std::to_string(replicas)), threads)) {
        ASSERT_EQ(std::ssize(values), replicas);
        EXPECT_TRUE(std::equal(
            values.begin(), values.end(), expected.at(name).begin(),
            [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }))
            << name;
      }
    }
  });
}

INSTANTIATE_TEST_SUITE_P(, EveryGame, testing::ValuesIn(kGames));
INSTANTIATE_TEST_SUITE_P(Fixed, EveryMatch, testing::ValuesIn(kGames));
INSTANTIATE_TEST_SUITE_P(Changing, EveryMatch, testing::ValuesIn(kChangingGames));

TEST(GameHarness, CoversEveryGameKind) {
  // A file gives the same table as `normal_form`, and a mechanism's payoffs are external.
  // In routing a player takes the travel times as given, so it is tested separately.
  std::set<int> covered = {v1::Game::kFile, v1::Game::kMechanism, v1::Game::kRouting};
  for (const auto& games : {kGames, kChangingGames}) {
    for (const std::string& game : games) {
      covered.insert(
          CreatePlanOrDie("{rounds: 1, game: {" + game + "}}")->spec().game().kind_case());
    }
  }
  EXPECT_EQ(covered.size(), v1::Game::descriptor()->oneof_decl(0)->field_count());
}

}  // namespace
}  // namespace hannan
