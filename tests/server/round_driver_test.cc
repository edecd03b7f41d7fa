#include "server/engine/match/round_driver.h"

#include "tests/support/support.h"

namespace hannan {
namespace {

using testing::ElementsAre;

// The row player gets 3, 0, 5 and 1 at CC, CD, DC and DD. The game is symmetric.
constexpr char kDriverGame[] =
    "game: {normal_form: {pairs: [[[3, 3], [0, 5]], [[5, 0], [1, 1]]]}}, seed: 1, ";
constexpr char kContextMechanism[] =
    "{game: {mechanism: {players: [{actions: {finite: {count: 2}}, context: {names: [x]}}]}}, "
    "rounds: 2, players: [{external: true}]}";

// Logs each call with the number of rounds played at that time.
class LoggingObserver final : public MatchObserver {
 public:
  absl::Status OnExternalInputs(const RoundDriver& driver) override {
    calls.push_back(absl::StrCat("inputs after ", driver.rounds_played()));
    return status;
  }
  void OnRoundPlayed(const RoundDriver& driver) override {
    calls.push_back(absl::StrCat("played ", driver.rounds_played()));
  }

  std::vector<std::string> calls;
  absl::Status status;
};

TEST(RoundDriver, CombinesExternalActionsWithThoseOfHostedLearners) {
  const PlanPtr plan = CreatePlanOrDie(
      absl::StrCat("{", kDriverGame, "rounds: 3, feedback: {kind: bandit, reveal_actions: true}, ",
                   "players: [{external: true}, {learner: tit_for_tat, hosted: true}]}"));
  RoundDriver driver(*plan);
  std::vector<double> payoffs;
  for (const int action : {1, 1, 0}) {
    ASSERT_EQ(driver.awaited(), Awaited::kActions);
    driver.next_actions(0).indices[0] = action;
    ASSERT_TRUE(driver.Advance().ok());
    payoffs.push_back(driver.feedback(0).values[0]);
  }
  EXPECT_THAT(payoffs, ElementsAre(5, 1, 0));
  EXPECT_TRUE(driver.finished());
}

TEST(RoundDriver, KeepsTheLastRoundWhileTheNextActionsArrive) {
  const PlanPtr plan = CreatePlanOrDie(absl::StrCat("{", kDriverGame, "rounds: 3}"));
  RoundDriver driver(*plan);
  driver.next_actions(0).indices[0] = 1;
  ASSERT_TRUE(driver.Advance().ok());
  driver.next_actions(0).indices[0] = 0;
  EXPECT_EQ(driver.round().actions[0].indices[0], 1);
}

TEST(RoundDriver, PaysTheExecutedActionAndKeepsTheIntendedOne) {
  const PlanPtr plan =
      CreatePlanOrDie(absl::StrCat("{", kDriverGame, "rounds: 3, action_error: 1}"));
  RoundDriver driver(*plan);
  while (!driver.finished()) {
    for (const int seat : {0, 1}) driver.next_actions(seat).indices[0] = seat;
    ASSERT_TRUE(driver.Advance().ok());
    EXPECT_EQ(driver.round().GetIntendedActions(0).indices[0], 0);
    EXPECT_EQ(driver.round().actions[0].indices[0], 1);
    EXPECT_EQ(driver.round().outcomes[0].payoff[0], 5);
  }
}

TEST(RoundDriver, GivesTheNextStateAsTheNextContext) {
  const PlanPtr plan = CreatePlanOrDie(
      "{game: {states: {games: [{classic: stag_hunt}, {classic: stag_hunt}], switch_every: 2, "
      "observed: true}}, rounds: 5}");
  RoundDriver driver(*plan);
  std::vector<int> states, next_contexts;
  for (int round = 1; round <= 4; ++round) {
    ASSERT_TRUE(driver.Advance().ok());
    states.push_back(driver.round().state[0]);
    next_contexts.push_back(driver.feedback(0).next_context->indices[0]);
  }
  EXPECT_THAT(states, ElementsAre(0, 0, 1, 1));
  EXPECT_THAT(next_contexts, ElementsAre(0, 1, 1, 0));
}

TEST(RoundDriver, AwaitsAMechanismForTheFirstContextsAndAfterEachRoundsActions) {
  const PlanPtr plan = CreatePlanOrDie(kContextMechanism);
  RoundDriver driver(*plan);
  LoggingObserver observer;
  driver.AddObserver(observer);
  ASSERT_EQ(driver.awaited(), Awaited::kFirstContexts);
  driver.mechanism_outputs().next_contexts[0].values[0] = 10;
  ASSERT_TRUE(driver.Advance().ok());
  for (const int round : {1, 2}) {
    ASSERT_EQ(driver.awaited(), Awaited::kActions);
    EXPECT_EQ(driver.next_context(0)->values[0], 10 * round);
    ASSERT_TRUE(driver.Advance().ok());
    ASSERT_EQ(driver.awaited(), Awaited::kOutcomes);
    EXPECT_EQ(driver.rounds_played(), round - 1);
    driver.mechanism_outputs().outcomes[0].payoff[0] = -round;
    driver.mechanism_outputs().next_contexts[0].values[0] = 10 * (round + 1);
    ASSERT_TRUE(driver.Advance().ok());
    EXPECT_EQ(driver.feedback(0).values[0], -round);
  }
  EXPECT_TRUE(driver.finished());
  EXPECT_THAT(observer.calls, ElementsAre("inputs after 0", "inputs after 0", "played 1",
                                          "inputs after 1", "played 2"));
}

TEST(RoundDriver, PlaysNoRoundWhoseInputsAnObserverFailsToStore) {
  const PlanPtr plan = CreatePlanOrDie(absl::StrCat("{", kDriverGame, "rounds: 3}"));
  RoundDriver driver(*plan);
  LoggingObserver observer;
  observer.status = absl::ResourceExhaustedError("the disk is full");
  driver.AddObserver(observer);
  EXPECT_EQ(driver.Advance(), observer.status);
  EXPECT_EQ(driver.rounds_played(), 0);
  EXPECT_THAT(observer.calls, ElementsAre("inputs after 0"));
}

TEST(RoundDriver, PlaysTheSameWithGroupedSeatsAndInAnyBlock) {
  const PlanPtr plan = CreatePlanOrDie(absl::StrCat(
      "{", kDriverGame, "rounds: 30, replicas: 4, feedback: {noise: {gaussian: {sigma: 3}}}}"));
  const auto play = [&](ReplicaRange replicas, LocalSeats seats) {
    RoundDriver driver(*plan, replicas, seats);
    while (!driver.finished()) EXPECT_TRUE(driver.Advance().ok());
    const StateArray scores = driver.SaveLearnerState(1)[0];
    return std::ranges::to<std::vector>(scores.replica_cells(replicas.count - 1));
  };
  EXPECT_EQ(play({2, 2}, LocalSeats::kAllBatched), play({0, 4}, LocalSeats::kAll));
}

}  // namespace
}  // namespace hannan
