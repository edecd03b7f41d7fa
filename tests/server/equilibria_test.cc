#include "server/engine/games/kelly_equilibrium.h"
#include "server/engine/games/logit_market.h"
#include "tests/support/reference_kernels.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

void ExpectEquilibrium(const std::string& game, const std::vector<double>& expected) {
  const PlanPtr plan = CreatePlanOrDie("{rounds: 1, game: {" + game + "}}");
  ASSERT_TRUE(plan->equilibrium()) << game;
  std::vector<double> actual;
  for (const auto& action : *plan->equilibrium()) {
    actual.insert(actual.end(), action.begin(), action.end());
  }
  EXPECT_THAT(actual, Pointwise(DoubleNear(1e-12), expected)) << game;
}

TEST(Equilibrium, CournotMatchesInteriorAndCornerSolutions) {
  // x_i = (a - (n + 1) c_i + sum(c)) / ((n + 1) b).
  ExpectEquilibrium("cournot: {intercept: 10, slope: 1, costs: [1, 1.5, 2], capacities: [4, 4, 4]}",
                    {2.625, 2.125, 1.625});
  // One firm is at capacity and one produces nothing. The other is a monopolist on the residual
  // demand, and produces (10 - 1 - 2) / 2.
  ExpectEquilibrium("cournot: {intercept: 10, slope: 1, costs: [0, 2, 9], capacities: [1, 9, 9]}",
                    {1, 3.5, 0});
  ExpectEquilibrium("cournot: {intercept: 1, slope: 1, costs: [2, 1], capacities: [1, 1]}", {0, 0});
}

TEST(Equilibrium, KellyMatchesInteriorAndCornerSolutions) {
  // For one bidder, x = sqrt(g q c) - c. For two identical bidders, g q (c + x) = (c + 2x)^2.
  ExpectEquilibrium("kelly: {gains: [8], budgets: [9], quantities: [1, 0.1], barriers: [2, 1]}",
                    {2, 0});
  ExpectEquilibrium("kelly: {gains: [4.5, 4.5], budgets: [9, 9], quantities: [1], barriers: [1]}",
                    {1, 1});
  ExpectEquilibrium("kelly: {gains: [99], budgets: [1], quantities: [1, 1], barriers: [1, 1]}",
                    {0.5, 0.5});
  // The bidder is exactly indifferent about entering.
  ExpectEquilibrium("kelly: {gains: [2], budgets: [1], quantities: [1], barriers: [2]}", {0});
}

// An equilibrium is a fixed point of projected gradient steps, here scaled by the curvature.
TEST(Equilibrium, RandomKellyAuctionsMeetTheFirstOrderConditions) {
  TestRandom random(8);
  for (int trial = 0; trial < 1500; ++trial) {
    const auto draw_parameter = [&, orders = 0.5 + trial % 3] {
      return std::pow(10, random.Uniform(-orders, orders));
    };
    v1::Kelly auction;
    for (int n = 1 + random.UniformInt(8); n > 0; --n) {
      auction.add_gains(draw_parameter());
      auction.add_budgets(draw_parameter());
    }
    for (int n = 1 + random.UniformInt(6); n > 0; --n) {
      auction.add_quantities(draw_parameter());
      auction.add_barriers(draw_parameter());
    }
    const std::optional<Point> bids = FindKellyEquilibrium(auction);
    ASSERT_TRUE(bids) << auction.DebugString();
    reference::Vector totals(auction.barriers().begin(), auction.barriers().end());
    for (const auto& x : *bids) totals = reference::Add(totals, 1, x);
    for (int i = 0; i < auction.gains_size(); ++i) {
      const reference::Vector& x = (*bids)[i];
      reference::Vector gradient;
      double curvature = 0;
      for (std::size_t s = 0; s < x.size(); ++s) {
        const double gain_factor =
            auction.gains(i) * auction.quantities(s) / (totals[s] * totals[s]);
        gradient.push_back(gain_factor * (totals[s] - x[s]) - 1);
        if (x[s] > 0 || gradient[s] > 0) curvature = std::max(curvature, gain_factor);
      }
      const ActionSet set = ActionSet::Budget(std::ssize(x), auction.budgets(i));
      const double step = curvature > 0 ? 1 / curvature : 1;
      ASSERT_THAT(reference::Project(set, reference::Add(x, step, gradient)),
                  Pointwise(DoubleNear(1e-9), x))
          << auction.DebugString();
    }
  }
}

TEST(Equilibrium, LogitPricingMatchesCalvanoEtAl) {
  const v1::Pricing spec =
      CreatePlanOrDie("{rounds: 1, game: {pricing: {qualities: [2, 2], costs: [1, 1], mu: 0.25}}}")
          ->spec()
          .game()
          .pricing();
  const LogitMarket market = LogitMarket::Create(spec).value();
  EXPECT_THAT(market.ComputeNashPrices(), testing::Each(DoubleNear(1.472927, 1e-6)));
  EXPECT_THAT(market.ComputeMonopolyPrices(), testing::Each(DoubleNear(1.924981, 1e-6)));
  EXPECT_NEAR(market.ComputeJointProfit(market.ComputeNashPrices()) / 2, 0.222927, 1e-6);
  EXPECT_NEAR(market.ComputeJointProfit(market.ComputeMonopolyPrices()) / 2, 0.337490, 1e-6);
}

TEST(Equilibrium, FiniteGameHasOneOnlyIfItIsUnique) {
  // Dominance eliminates the third column, then a row, then another column.
  ExpectEquilibrium("normal_form: {payoffs: [[[1, 1, 0], [0, 0, 2]], [[0, 2, 1], [3, 1, 0]]]}",
                    {1, 0, 0, 1, 0});
  ExpectEquilibrium("normal_form: {payoffs: [[[2, 0], [0, 1]], [[0, 1], [1, 0]]]}",
                    {0.5, 0.5, 1.0 / 3, 2.0 / 3});
  for (const std::string payoffs :
       {"[[[2, 0], [0, 1]], [[1, 0], [0, 2]]]", "[[[0, 0], [0, 0]], [[0, 0], [0, 0]]]"}) {
    EXPECT_FALSE(CreatePlanOrDie("{rounds: 1, game: {normal_form: {payoffs: " + payoffs + "}}}")
                     ->equilibrium());
  }
}

}  // namespace
}  // namespace hannan
