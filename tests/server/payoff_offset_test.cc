// A constant added to every payoff changes no regret or gap by more than the payoffs' own rounding.
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/text.h"
#include "server/engine/match/round_driver.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

constexpr int kOffsetRounds = 20'000;

// Returns a spec's game and metrics, with `offset` added to every payoff.
using OffsetGameFactory = std::function<std::string(double offset, GameFiles& files)>;

OffsetGameFactory MakeOffsetTableFactory(int seed, bool mixed) {
  return [=](double offset, GameFiles& /*files*/) {
    TestRandom random(seed);
    const auto format_list = [](int count, const auto& item) {
      std::vector<std::string> items(count);
      std::ranges::generate(items, item);
      return absl::StrCat("[", absl::StrJoin(items, ", "), "]");
    };
    const auto format_row = [&] {
      return format_list(3, [&] { return FormatDouble(offset + random.Uniform()); });
    };
    return absl::StrCat("game: {normal_form: {payoffs: ",
                        format_list(2, [&] { return format_list(2, format_row); }),
                        "}, mixed: ", mixed ? "true" : "false",
                        "}, metrics: [swap_regret, cce_gap, welfare]");
  };
}

// Every route crosses resource 0.
OffsetGameFactory MakeOffsetCongestionFactory(bool mixed) {
  return [=](double offset, GameFiles& /*files*/) {
    return absl::StrCat("game: {congestion: {costs: [[", FormatDouble(-offset),
                        "], [0.3, 0.7], [0.1, 0, 0.3]], groups: [{count: 3, routes: [[0, 1], [0, "
                        "2]]}]}, mixed: ",
                        mixed ? "true" : "false", "}, metrics: [swap_regret, cce_gap]");
  };
}

std::string FormatOffsetRoutingGame(double offset, GameFiles& files) {
  files["n"] = {
      "n", absl::StrCat("<NUMBER OF NODES> 3\n<NUMBER OF LINKS> 3\n<END OF METADATA>\n", "1 2 1 1 ",
                        FormatDouble(offset), " 0 1;\n", "2 3 1 1 1.1 1 1;\n2 3 1 1 1.3 0.7 1;\n")};
  files["t"] = {"t", "<END OF METADATA>\nOrigin 1\n3 : 1;\n"};
  return "game: {routing: {network: n, trips: t}}, metrics: [cce_gap]";
}

// Plays three profiles in rotation, whose probabilities sum to 1 only within the protocol's
// tolerance. Returns the plan and the final metrics.
std::pair<PlanPtr, Batch> PlayWithOffset(const OffsetGameFactory& game, double offset) {
  GameFiles files;
  const std::string spec = absl::StrCat("{", game(offset, files), ", rounds: ", kOffsetRounds, "}");
  const PlanPtr plan = CreatePlan(spec, files).value();
  TestRandom random(5);
  std::vector<std::vector<Actions>> profiles(3);
  for (auto& profile : profiles) {
    for (int i = 0; i < plan->seat_count(); ++i) {
      Actions& actions =
          profile.emplace_back(random.SampleFeasibleActions(plan->game().role(i).actions, 1));
      for (double& probability : actions.points.cells()) probability *= 1 + 5e-10;
    }
  }
  RoundDriver driver(*plan);
  for (int round = 0; round < kOffsetRounds; ++round) {
    for (int i = 0; i < plan->seat_count(); ++i) driver.next_actions(i) = profiles[round % 3][i];
    EXPECT_TRUE(driver.Advance().ok());
  }
  Batch values(std::ssize(plan->series()), 1);
  driver.ReadMetrics(values);
  return {plan, values};
}

TEST(PayoffOffset, ChangesRegretsAndGapsOnlyByRoundingError) {
  const std::vector<OffsetGameFactory> games = {
      MakeOffsetTableFactory(1, false),  MakeOffsetTableFactory(2, true),
      MakeOffsetTableFactory(3, true),   MakeOffsetCongestionFactory(false),
      MakeOffsetCongestionFactory(true), FormatOffsetRoutingGame};
  for (const OffsetGameFactory& game : games) {
    const auto [plan, expected] = PlayWithOffset(game, 0);
    for (const double offset : {1e6, 1e9, 1e12}) {
      const Batch actual = PlayWithOffset(game, offset).second;
      const double tolerance = 8 * offset * 0x1p-52;
      for (Index s = 0; s < expected.size(); ++s) {
        const std::string& name = plan->series()[s].name;
        SCOPED_TRACE(absl::StrCat(plan->game().title(), ", ", name, ", ", offset));
        if (name.ends_with("regret")) {
          EXPECT_NEAR(actual[s], expected[s], kOffsetRounds * tolerance);
        } else if (name.ends_with("gap_avg") || name == "nash_gap") {
          EXPECT_NEAR(actual[s], expected[s], tolerance);
        } else if (name == "payoff" && plan->game().role(0).actions.finite()) {
          EXPECT_NEAR(actual[s] - offset, expected[s], tolerance);
        }
      }
    }
  }
}

}  // namespace
}  // namespace hannan
