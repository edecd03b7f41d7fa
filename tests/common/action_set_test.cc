#include "common/action_set.h"

#include "common/text.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

using testing::HasSubstr;

std::string GetFeasibilityError(const ActionSet& set, const std::vector<double>& point) {
  Actions actions(set, 1);
  actions.points = Broadcast(point, 1);
  return std::string(CheckFeasible(set, actions).message());
}

TEST(ActionSet, FeasibilityErrorNamesViolatedConstraint) {
  const ActionSet box = ActionSet::Box({0, 1}, {4, 2});
  EXPECT_EQ(GetFeasibilityError(box, {4, 1}), "");
  EXPECT_EQ(GetFeasibilityError(box, {4, 2.5}),
            "replica 0, component 1: expected a number from 1 to 2, got 2.5");
  EXPECT_THAT(GetFeasibilityError(box, {NAN, 1}), HasSubstr("got nan"));
  EXPECT_EQ(GetFeasibilityError(ActionSet::Simplex(3), {0.1, 0.2, 0.7}), "");
  EXPECT_THAT(GetFeasibilityError(ActionSet::Simplex(2), {0.25, 0.5}),
              HasSubstr("sum to 1, got a sum of 0.75"));
  EXPECT_THAT(GetFeasibilityError(ActionSet::Simplex(2), {-1e-300, 1}), HasSubstr("component 0"));
  EXPECT_EQ(GetFeasibilityError(ActionSet::Budget(2, 3), {0, 0}), "");
  EXPECT_THAT(GetFeasibilityError(ActionSet::Budget(2, 3), {2, 2}),
              HasSubstr("at most 3, got a sum of 4"));
}

TEST(ParseNumber, AcceptsGambitFormatsAndRejectsMalformedText) {
  EXPECT_EQ(ParseNumber("5/2"), 2.5);
  EXPECT_EQ(ParseNumber("+.5"), 0.5);
  EXPECT_EQ(ParseNumber("-1e-6"), -1e-6);
  EXPECT_EQ(ParseNumber("1e999"), HUGE_VAL);
  for (const char* bad : {"", "1,5", "1/2/3", "0x10", "1 "}) {
    EXPECT_EQ(ParseNumber(bad), std::nullopt);
  }
}

TEST(SanitizeText, ReturnsOneLineOfValidUtf8) {
  EXPECT_EQ(SanitizeText("a\x1B[2J\nb\xE9", 100), "a [2J b\uFFFD");
  EXPECT_EQ(SanitizeText("éé", 3), "é");
}

}  // namespace
}  // namespace hannan
