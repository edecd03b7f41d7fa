// The stepper, through the C interface.
#include "library/hannan.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

using testing::HasSubstr;

// Seat 1 always defects, so seat 0 gets 0 for action 0 and 1 for action 1.
constexpr char kSteppedSpec[] =
    "{game: {normal_form: {pairs: [[[3, 3], [0, 5]], [[5, 0], [1, 1]]]}}, rounds: 2, "
    "feedback: {kind: bandit}, metrics: [standard], "
    "players: [{}, {learner: {constant: {action: 1}}}]}";
constexpr char kSeatZeroOptions[] = R"({"seats": {"0": "caller"}})";

class StepperTest : public testing::Test {
 protected:
  ~StepperTest() override { hannan_close(match_); }

  void Open(const char* spec, const char* options) {
    match_ = hannan_open(spec, options);
    ASSERT_NE(match_, nullptr) << hannan_error();
  }

  template <class Cell = double>
  Cell& GetFirstCell(int name, int player) {
    hannan_array array{};
    EXPECT_EQ(hannan_get(match_, name, player, &array), 0) << hannan_error();
    return *static_cast<Cell*>(array.data);
  }

  int StepWithAction(std::int64_t action) {
    GetFirstCell<std::int64_t>(HANNAN_ACTION, 0) = action;
    return hannan_step(match_);
  }

  hannan_match* match_ = nullptr;
};

TEST_F(StepperTest, AsksForActionsAndGivesFeedbackUntilTheLastRound) {
  Open(kSteppedSpec, kSeatZeroOptions);
  ASSERT_EQ(hannan_step(match_), HANNAN_ACTIONS);
  ASSERT_EQ(StepWithAction(0), HANNAN_ACTIONS);
  EXPECT_EQ(GetFirstCell(HANNAN_FEEDBACK, 0), 0);
  ASSERT_EQ(StepWithAction(1), HANNAN_DONE);
  EXPECT_EQ(GetFirstCell(HANNAN_FEEDBACK, 0), 1);
  EXPECT_EQ(GetFirstCell(HANNAN_FINAL, 0), 0.5);  // The first series is player 0's mean payoff.
  EXPECT_EQ(hannan_step(match_), HANNAN_DONE);
}

TEST_F(StepperTest, RejectsAnInfeasibleActionAndAcceptsTheRetry) {
  Open(kSteppedSpec, kSeatZeroOptions);
  ASSERT_EQ(hannan_step(match_), HANNAN_ACTIONS);
  EXPECT_EQ(StepWithAction(2), HANNAN_ERROR);
  EXPECT_THAT(hannan_error(), HasSubstr("seat 0, round 1"));
  EXPECT_EQ(StepWithAction(1), HANNAN_ACTIONS);
  EXPECT_EQ(StepWithAction(1), HANNAN_DONE);
  EXPECT_EQ(GetFirstCell(HANNAN_FINAL, 0), 1);
}

TEST_F(StepperTest, KeepsTheRoundsPlayedBeforeAStop) {
  Open(kSteppedSpec, kSeatZeroOptions);
  ASSERT_EQ(hannan_step(match_), HANNAN_ACTIONS);
  ASSERT_EQ(StepWithAction(1), HANNAN_ACTIONS);
  ASSERT_EQ(hannan_stop(match_, "interrupted"), 0);
  EXPECT_EQ(GetFirstCell(HANNAN_FINAL, 0), 1);
  EXPECT_EQ(hannan_step(match_), HANNAN_ERROR);
  EXPECT_THAT(hannan_error(), HasSubstr("interrupted"));
}

TEST_F(StepperTest, AsksAMechanismForContextsAndThenForEachRoundsPayoffs) {
  Open(
      "{game: {mechanism: {players: [{actions: {finite: {count: 3}}, context: {names: [x]}}]}}, "
      "rounds: 2, players: [{learner: {constant: {action: 2}}}]}",
      nullptr);
  ASSERT_EQ(hannan_step(match_), HANNAN_CONTEXTS);
  for (const int round : {1, 2}) {
    GetFirstCell(HANNAN_NEXT_CONTEXT, 0) = 10 * round;
    ASSERT_EQ(hannan_step(match_), HANNAN_PAYOFFS | HANNAN_CONTEXTS | HANNAN_RECORDED);
    EXPECT_EQ(GetFirstCell(HANNAN_CONTEXT, 0), 10 * round);
    EXPECT_EQ(GetFirstCell<std::int64_t>(HANNAN_ACTION, 0), 2);
    GetFirstCell(HANNAN_PAYOFF, 0) = round;
  }
  ASSERT_EQ(hannan_step(match_), HANNAN_DONE);
  EXPECT_EQ(GetFirstCell(HANNAN_FINAL, 0), 1.5);
}

}  // namespace
}  // namespace hannan
