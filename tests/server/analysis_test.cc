#include <numeric>

#include "server/engine/analysis/dominance.h"
#include "server/engine/analysis/inspection.h"
#include "server/engine/analysis/matrix_game.h"
#include "server/engine/analysis/monotonicity.h"
#include "server/engine/games/table_game.h"
#include "server/engine/match/theorems.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

PlanPtr CreateGamePlan(const std::string& game) {
  return CreatePlanOrDie("{rounds: 1, game: " + game + "}");
}
v1::Inspection InspectGameYaml(const std::string& game) {
  return InspectGame(CreateGamePlan(game)->game());
}

TEST(InspectGame, FindsDominanceByAMixtureAndByLaterPasses) {
  // Half of each of the first two rows pays 1.5 against both columns, where the third pays 1.
  const auto dominated =
      InspectGameYaml(
          "{normal_form: {payoffs: [[[3, 0], [0, 3], [1, 1]], [[2, 0], [1, 0], [0, 9]]]}}")
          .dominated();
  ASSERT_EQ(dominated.size(), 3);
  EXPECT_FALSE(dominated[0].has_by_action());
  EXPECT_THAT(dominated[0].by_mixture(),
              ElementsAre(DoubleNear(0.5, 1e-12), DoubleNear(0.5, 1e-12), 0));
  EXPECT_NEAR(dominated[0].gap(), 0.5, 1e-12);
  EXPECT_THAT((std::vector{dominated[1].pass(), dominated[1].player(), dominated[1].action()}),
              ElementsAre(2, 1, 1));
  EXPECT_THAT((std::vector{dominated[1].gap(), dominated[2].gap()}), ElementsAre(1, 3));
}

TEST(InspectGame, AnActionEqualToAMixtureIsNotDominated) {
  EXPECT_EQ(InspectGameYaml(
                "{normal_form: {payoffs: [[[3, 0], [0, 3], [1, 2]], [[0, 0], [0, 0], [0, 0]]]}}")
                .dominated_size(),
            0);
}

TEST(InspectGame, DecidesGlobalStability) {
  // In the prisoner's dilemma, deviating to defection gains 1 or 2.
  EXPECT_EQ(InspectGameYaml("prisoners_dilemma").global_stability().mu(), 1);
  EXPECT_FALSE(InspectGameYaml("stag_hunt").global_stability().holds());
  // Dominance solves this game, but at (1, 1) deviating to the equilibrium action loses 9 for
  // player 1 and gains 1 for player 0.
  EXPECT_THAT(InspectGameYaml("{normal_form: {payoffs: [[[1, 1], [0, 0]], [[1, 0], [0, 9]]]}}")
                  .global_stability()
                  .reason(),
              HasSubstr("(1, 1)"));
}

TEST(InspectGame, SolvesAConstantSumGame) {
  // For [[a, b], [c, d]] with no saddle point, the value is (ad - bc) / (a + d - b - c).
  const auto solution =
      InspectGameYaml("{normal_form: {payoffs: [[[4, 1], [2, 3]], [[1, 4], [3, 2]]]}}")
          .constant_sum();
  EXPECT_EQ(solution.sum(), 5);
  EXPECT_NEAR(solution.value(), 2.5, 1e-12);
  EXPECT_NEAR(solution.strategies().values(0).list_value().values(0).number_value(), 0.25, 1e-12);
  EXPECT_THAT((*CreateGamePlan("rock_paper_scissors")->equilibrium())[1],
              testing::Each(DoubleNear(1.0 / 3, 1e-12)));
}

TEST(InspectGame, DominanceGapsEqualThoseOfALinearProgram) {
  for (const std::string sizes : {"30, 2", "40, 4", "20, 2, 3"}) {
    const auto table =
        GetPayoffTable(CreateGamePlan("{random: {seed: 3, actions: [" + sizes + "]}}")->game());
    const Index size = table->action_count(0);
    std::vector<double> gaps(size);
    for (const Elimination& e : EliminateDominatedActions(*table, kFullDominance).eliminated) {
      if (e.pass == 1 && e.player == 0) gaps[e.action] = e.gap;
    }
    EXPECT_GT(std::ranges::max(gaps), 0);
    for (Index a = 0; a < size; ++a) {
      Batch advantage(size,
                      table->profile_count() / size);  // With `a` itself, the value is at least 0.
      for (Index p = 0; p < table->profile_count(); ++p) {
        advantage(p % size, p / size) = table->payoff(0, p) - table->payoff(0, p - p % size + a);
      }
      EXPECT_NEAR(gaps[a], SolveMatrixGame(advantage)->value, 1e-10) << sizes << ": " << a;
    }
  }
}

TEST(InspectGame, SolvesLargeGamesWithAndWithoutTies) {
  TestRandom random(1);
  for (const int levels : {2, 3, 1'000'000}) {
    Batch payoffs(210, 260);
    for (double& payoff : payoffs.cells()) {
      payoff = static_cast<double>(random.UniformInt(levels)) / levels;
    }
    const Maximin solution = SolveMatrixGame(payoffs, SimplexStart::kWarm).value();
    // The row strategy guarantees `value`, so both strategies are optimal if no row earns more.
    for (Index i = 0; i < payoffs.rows(); ++i) {
      EXPECT_LT(std::inner_product(solution.column.begin(), solution.column.end(),
                                   payoffs.row(i).begin(), 0.0),
                solution.value + 1e-9);
    }
  }
}

TEST(Monotonicity, SamplingFindsCournotsBetaAndRejectsAZeroSumGame) {
  const PlanPtr market = CreateGamePlan(
      "{cournot: {intercept: 9, slope: 0.7, costs: [1, 2, 3], capacities: [4, 5, 6]}}");
  EXPECT_NEAR(SampleHessian(market->game())->beta(), 1.4, 1e-6);
  EXPECT_EQ(TestMonotonicity(market->game())->samples(), 0);
  EXPECT_FALSE(TestMonotonicity(CreateGamePlan("{classic: matching_pennies, mixed: true}")->game())
                   ->monotone());
  // One bidder: u'' = -2 g q c / (c + x)^3, which is flattest at the budget.
  const PlanPtr auction =
      CreateGamePlan("{kelly: {gains: [4], budgets: [1], quantities: [2], barriers: [1]}}");
  EXPECT_NEAR(TestMonotonicity(auction->game())->beta(), 4, 0.01);
}

TEST(Theorems, ReportTheConditionThatFails) {
  const auto get_verdicts = [](const std::string& fields, const std::string& learner) {
    std::vector<std::string> verdicts;
    for (const auto& theorem : CheckTheorems(*CreatePlanOrDie(
             "{rounds: 1, " + fields + ", players: [{count: 2, learner: " + learner + "}]}"))) {
      verdicts.push_back(theorem.applies() ? "applies" : theorem.detail());
    }
    return verdicts;
  };
  EXPECT_THAT(get_verdicts("game: prisoners_dilemma", "{hedge: {step: {power: 0.6}}}"),
              testing::Each("applies"));
  EXPECT_THAT(get_verdicts("game: prisoners_dilemma", "hedge"),
              ElementsAre("applies", HasSubstr("above 0.5"), HasSubstr("above 0.5")));
  EXPECT_THAT(get_verdicts("game: stag_hunt", "{hedge: {step: {power: 1}}}"),
              ElementsAre(HasSubstr("No Hedge player"), "applies", HasSubstr("(6)")));
  const std::string market =
      "feedback: {kind: bandit}, game: {cournot: {intercept: 9, slope: 1, costs: [1, 2], "
      "capacities: [4, 4]}}";
  EXPECT_THAT(get_verdicts(market, "mirror_descent"), ElementsAre("applies", "applies"));
  EXPECT_THAT(get_verdicts(market, "{mirror_descent: {step: {scale: 0.16, power: 1}}}"),
              ElementsAre("applies", HasSubstr("= 0.166667")));
  EXPECT_THAT(get_verdicts(market, "{mirror_descent: {step: {power: 0.8}}}"),
              ElementsAre(HasSubstr("p - q"), HasSubstr("must be 1")));
}

TEST(Auction, PayoffsMatchTheDefinitionAtEveryProfile) {
  for (const bool is_first_price : {true, false}) {
    const auto table = GetPayoffTable(
        CreateGamePlan(absl::StrCat("{auction: {price: ", is_first_price ? "first" : "second",
                                    ", values: [5, 6, 7, 8], bids: {upper: 3, count: 4}}}"))
            ->game());
    for (Index p = 0; p < table->profile_count(); ++p) {
      std::vector<double> bids;
      for (int i = 0; i < 4; ++i) bids.push_back(static_cast<double>(table->GetAction(p, i)));
      std::vector<double> sorted = bids;
      std::ranges::sort(sorted);
      const auto winners = static_cast<double>(std::ranges::count(bids, sorted[3]));
      for (int i = 0; i < 4; ++i) {
        EXPECT_NEAR(table->payoff(i, p),
                    bids[i] == sorted[3] ? (5 + i - sorted[is_first_price ? 3 : 2]) / winners : 0,
                    1e-14);
      }
    }
  }
}

TEST(Congestion, ResourceCostDependsOnItsLoad) {
  const auto table = GetPayoffTable(
      CreateGamePlan(
          "{congestion: {costs: [[1, 2], [0, 0, 1]], groups: [{count: 3, routes: [[0], [0, 1]]}]}}")
          ->game());
  // In profile 6, player 0 takes resource 0 and the others take both: 1 + 2 * 3, and 2^2 more.
  EXPECT_THAT((std::vector{table->payoff(0, 6), table->payoff(1, 6), table->payoff(2, 6)}),
              ElementsAre(-7, -11, -11));
}

}  // namespace
}  // namespace hannan
