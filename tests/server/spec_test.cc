#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "server/engine/plan/sizes.h"
#include "server/engine/spec/yaml.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

const std::string kCournotSpec =
    "game: {cournot: {intercept: 10, slope: 1, costs: [1, 2], capacities: [4, 4]}}\nrounds: 1e3\n";

TEST(Spec, ErrorsNameTheLineTheFieldAndTheFix) {
  const std::map<std::string, std::string> cases = {
      {"replica: 2", "spec.yaml:3: replica: unknown field 'replica'. Did you mean 'replicas'?"},
      {"rounds: 5", "spec.yaml:3: rounds: is given twice"},
      {"replicas: 0", "spec.yaml:3: replicas: must be a number from 1 to"},
      {"replicas: 1.5", "spec.yaml:3: replicas: expected an integer"},
      {"feedback: {kind: bandits}",
       "feedback.kind: unknown value 'bandits'. Did you mean 'bandit'?"},
      {"feedback: {noise: gaussian}", "spec.yaml:3: feedback.noise.gaussian: needs `sigma`"},
      {"feedback: {noise: {laplace: {sigma: .nan}}}", "laplace.sigma: expected a finite number"},
      {"players: [{count: 3}]",
       "spec.yaml:3: players: describes 3 seats, but the game has 2 players"},
      {"players:\n- {}\n- learner: hedge",
       "spec.yaml:5: players[1].learner.hedge: needs finite or simplex"},
      {"players: [{count: 2, learner: {hedge: {}, ada_hedge: {}}}]",
       "cannot be combined with `hedge`"},
      {"players: [{count: 2, learner: {mirror_descent: {step: {scale: 0}}}}]",
       "step.scale: must be set to a positive"},
      {"seed: [", "not valid YAML"},
      {"---\nseed: 1", "a second YAML document"},
      {"version: 99", "upgrade"},
  };
  for (const auto& [extra_fields, expected_error] : cases) {
    EXPECT_THAT(GetPlanError(kCournotSpec + extra_fields), HasSubstr(expected_error));
  }
}

TEST(Spec, RejectsAStrayCommaButAcceptsAClosingMarker) {
  for (const char* text : {",", "{rounds: 1},"}) {
    EXPECT_THAT(GetPlanError(text), HasSubstr("spec.yaml:1: a stray comma"));
  }
  EXPECT_EQ(GetPlanError("---\n" + kCournotSpec + "---\n"), "");
}

TEST(Spec, InlinePayoffsAreCheckedCellByCell) {
  const std::string prefix =
      "rounds: 1\ngame:\n  normal_form:\n    payoffs:\n    - [[1, 2], [3, 4]]\n";
  EXPECT_THAT(GetPlanError(prefix + "    - [[1, 2], [3]]"),
              StartsWith("spec.yaml:6: game.normal_form.payoffs[1][1]: needs 2 entries"));
  EXPECT_THAT(GetPlanError(prefix + "    - [[1, .inf], [3, 4]]"),
              HasSubstr("payoffs[1][0][1]: expected a finite number"));
  EXPECT_THAT(GetPlanError(prefix), HasSubstr("one array per player"));
}

TEST(Spec, RejectsOversizedInput) {
  std::string bomb = "game: {normal_form: {payoffs: [&a0 [1, 1, 1, 1]";
  for (int i = 1; i < 20; ++i) {
    absl::StrAppendFormat(&bomb, ", &a%d [*a%d, *a%d, *a%d]", i, i - 1, i - 1, i - 1);
  }
  EXPECT_THAT(GetPlanError(bomb + "]}}"), HasSubstr("with aliases expanded"));
  EXPECT_THAT(GetPlanError("game: {normal_form: {payoffs: &a [*a]}}"), HasSubstr("nested deeper"));
  EXPECT_THAT(GetPlanError("game: " + std::string(5000, '[')), HasSubstr("nested deeper"));
  EXPECT_THAT(GetPlanError(std::string(5 << 20, ' ')), HasSubstr("larger than the limit"));
}

TEST(Spec, RejectsAMatchAboveTheMemoryOrMessageLimit) {
  const std::string payoffs = "[" + absl::StrJoin(std::vector(1000, 1), ",") + "]";
  const std::string game = "game: {normal_form: {payoffs: [" + payoffs + "]}}\nrounds: 1\n";
  EXPECT_THAT(GetPlanError(game + "replicas: 1e7"),
              AllOf(StartsWith("spec.yaml:3: replicas"), HasSubstr("GB")));
  EXPECT_THAT(std::string(CheckMessageSizes(*CreatePlanOrDie(game + "replicas: 8400")).message()),
              HasSubstr("at most 8,379 replicas"));
}

TEST(Spec, TheResolvedSpecRoundTripsThroughYaml) {
  const PlanPtr plan = CreatePlanOrDie(R"(
      game: {normal_form: {payoffs: [[1/3, 1e-20]], actions: [["1", "a: \"b\""]], title: "null"}}
      players: [{feedback: {noise: {uniform: {sigma: 0}}}}]
      rounds: 10_000)");
  EXPECT_TRUE(plan->spec().has_seed());
  EXPECT_TRUE(plan->seat(0).learner.has_ada_hedge());
  EXPECT_EQ(CreatePlanOrDie(WriteYaml(plan->spec()))->spec().SerializeAsString(),
            plan->spec().SerializeAsString());
}

TEST(Spec, SetReplacesOneField) {
  v1::Spec spec =
      CreatePlanOrDie(kCournotSpec + "feedback: {noise: {gaussian: {sigma: 1}}}")->spec();
  FieldOrigins origins;
  const auto set_field = [&](const std::string& path, const std::string& value) {
    return std::string(SetField(path, value, "--set", spec, origins).message());
  };
  EXPECT_EQ(set_field("game.cournot.costs[0]", "7"), "");
  EXPECT_EQ(set_field("feedback.noise.laplace.sigma", "2"), "");
  EXPECT_EQ(set_field("players.0.learner", "mirror_descent"), "");
  EXPECT_THAT(spec.game().cournot().costs(), testing::ElementsAre(7, 2));
  EXPECT_EQ(spec.feedback().noise().laplace().sigma(), 2);
  EXPECT_TRUE(spec.players(0).learner().has_mirror_descent());
  EXPECT_THAT(set_field("players[1].count", "1"), StartsWith("--set: players: has 1 item"));
  EXPECT_THAT(set_field("feedback.nose", "none"), HasSubstr("Did you mean 'noise'?"));
  EXPECT_THAT(set_field("rounds", "many"), StartsWith("--set: rounds: expected an integer"));
}

// A copy for each seat would take time quadratic in the players.
TEST(Spec, SeatsThatSeeAllActionsShareOneListOfActionSets) {
  const PlanPtr plan =
      CreatePlan("{game: shapley, rounds: 1, feedback: {reveal_actions: true}}").value();
  const Seat first = plan->DescribeSeat(0);
  const Seat second = plan->DescribeSeat(1);
  ASSERT_EQ(first.revealed.size(), 2);
  EXPECT_EQ(&first.revealed[0], &second.revealed[0]);
}

}  // namespace
}  // namespace hannan
