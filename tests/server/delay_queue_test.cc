#include "server/engine/feedback/delay_queue.h"

#include "server/engine/spec/yaml.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

constexpr Index kReplicas = 200;
constexpr int kDelayQueueRounds = 300;

// Returns [replica][round]: the round in which that round's feedback arrived, or 0 if it was lost.
std::vector<std::vector<int>> ComputeArrivalRounds(const std::string& yaml) {
  v1::FeedbackSpec spec;
  FieldOrigins origins;
  EXPECT_TRUE(SetField("", yaml, "", spec, origins).ok());
  const Seat seat{
      .actions = ActionSet::Finite(1), .replicas = {0, kReplicas}, .max_delay = GetMaxDelay(spec)};
  DelayQueue queue(spec, seat, 3);
  std::vector arrival_rounds(kReplicas, std::vector(kDelayQueueRounds + *seat.max_delay + 1, 0));
  for (int round = 1; round <= kDelayQueueRounds + *seat.max_delay; ++round) {
    const Batch values(1, kReplicas, round);
    const Feedback feedback = queue.Advance(round, values);
    for (Index r = 0; r < kReplicas; ++r) {
      const int source = (*feedback.source_rounds)[r];
      EXPECT_EQ(feedback.values[r], source);
      if (source != 0) {
        EXPECT_EQ(std::exchange(arrival_rounds[r][source], round), 0);
      }
    }
  }
  return arrival_rounds;
}

TEST(DelayQueue, DeliversAllFeedbackWithinTheDelayBounds) {
  for (const auto& [yaml, min_delay, max_delay] :
       {std::tuple("{delay: {fixed: 4}}", 4, 4), {"{delay: {min: 2, max: 9}}", 2, 9}}) {
    const auto arrival_rounds = ComputeArrivalRounds(yaml);
    EXPECT_EQ(arrival_rounds[0] == arrival_rounds[1], min_delay == max_delay);
    for (const std::vector<int>& replica : arrival_rounds) {
      for (int round = 1; round <= kDelayQueueRounds; ++round) {
        ASSERT_THAT(replica[round] - round,
                    testing::AllOf(testing::Ge(min_delay), testing::Le(max_delay)));
      }
    }
  }
}

TEST(DelayQueue, LostFractionMatchesTheLossProbability) {
  double lost_count = 0;
  for (const auto& replica : ComputeArrivalRounds("{loss: 0.2, delay: {max: 5}}")) {
    lost_count += static_cast<double>(std::count(&replica[1], &replica[kDelayQueueRounds + 1], 0));
  }
  EXPECT_NEAR(lost_count / (kReplicas * kDelayQueueRounds), 0.2,
              4 * std::sqrt(0.2 * 0.8 / (kReplicas * kDelayQueueRounds)));
}

TEST(DelayQueue, UpdateEveryDeliversPeriodicallyWithARandomPhase) {
  std::map<int, int> first_round_counts;
  for (const auto& replica : ComputeArrivalRounds("{update_every: 4}")) {
    const int first = *std::ranges::find_if(replica, [](int round) { return round > 0; });
    ++first_round_counts[first];
    for (int round = 1; round <= kDelayQueueRounds; ++round) {
      ASSERT_EQ(replica[round], round % 4 == first % 4 ? round : 0);
    }
  }
  EXPECT_EQ(first_round_counts.size(), 4);
}

}  // namespace
}  // namespace hannan
