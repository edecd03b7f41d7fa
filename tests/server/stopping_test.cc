#include "server/engine/match/stopping.h"

#include "tests/support/support.h"

namespace hannan {
namespace {

using testing::ElementsAre;

// Has one series, whose value is the round's number.
class RoundNumberMetric final : public Metric {
 public:
  void Read(const Round& round, MetricWriter& out) const override {
    out.Write("round", kWholeGame, [&](Index /*r*/) { return round.number; });
  }
};

class StoppingTest : public testing::Test {
 protected:
  StoppingTest() {
    metrics_.push_back(std::make_unique<RoundNumberMetric>());
    round_.learners = learners_;
  }

  // Plays a round in which seat 0 has these actions in the two replicas, and seat 1 action 0.
  void PlayRound(int first_action, int second_action) {
    ++round_.number;
    round_.actions[0].indices[0] = first_action;
    round_.actions[0].indices[1] = second_action;
    stopping_.Update(round_);
  }

  PlanPtr plan_ =
      CreatePlanOrDie("{game: stag_hunt, rounds: 50, replicas: 2, stop: {stable_for: 3}}");
  Metrics metrics_;
  std::vector<LearnerView> learners_{2};
  Round round_ = plan_->game().NewRound(2);
  Stopping stopping_{*plan_, metrics_, round_};
};

TEST_F(StoppingTest, EndsEachReplicaStableForRoundsAfterItsLastChange) {
  for (const int action : {0, 0, 1}) PlayRound(0, action);
  EXPECT_THAT(round_.playing, ElementsAre(0, 1));
  EXPECT_TRUE(stopping_.MayStopIn(4));
  PlayRound(0, 1);
  EXPECT_THAT(round_.playing, ElementsAre(1));
  EXPECT_EQ(stopping_.FindEnd(1), nullptr);
  EXPECT_FALSE(stopping_.MayStopIn(5));
  PlayRound(0, 1);
  PlayRound(0, 1);
  EXPECT_THAT(round_.playing, ElementsAre());
  EXPECT_EQ(stopping_.FindEnd(0)->round, 4);
  EXPECT_EQ(stopping_.FindEnd(1)->round, 6);
}

TEST_F(StoppingTest, KeepsTheResultsOfAStoppedReplica) {
  for (int round = 1; round <= 12; ++round) PlayRound(round <= 4 ? 1 : 0, round % 2);
  const Stopping::End& end = *stopping_.FindEnd(0);
  EXPECT_EQ(end.values[0], 4);
  EXPECT_THAT(end.actions[0], ElementsAre(0, 1));
  EXPECT_EQ(stopping_.FindEnd(1), nullptr);
}

TEST_F(StoppingTest, JudgesALearnerWithAPolicyByThatAndNotByItsActions) {
  IndexBatch change_rounds(1, 2);
  learners_[0] = {.policy_change_rounds = &change_rounds, .earlier_round_count = 100};
  for (int round = 1; round <= 9; ++round) {
    change_rounds[0] = 40;  // Before this match.
    change_rounds[1] = 100 + std::min(round, 5);
    PlayRound(round % 2, round % 2);
  }
  EXPECT_EQ(stopping_.FindEnd(0)->round, 4);  // Seat 1 first acted in round 1.
  EXPECT_EQ(stopping_.FindEnd(1)->round, 8);
}

}  // namespace
}  // namespace hannan
