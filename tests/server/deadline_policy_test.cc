#include "server/service/session/deadline_policy.h"

#include <cmath>

#include "tests/support/support.h"

namespace hannan {
namespace {

using testing::HasSubstr;
using testing::Optional;
using WaitKind = DeadlinePolicy::WaitKind;

class DeadlinePolicyTest : public testing::Test {
 protected:
  // Valid until the next call.
  DeadlinePolicy MakePolicy(const std::string& deadlines, bool managed_agents = false) {
    spec_ = CreatePlanOrDie("{game: stag_hunt, rounds: 1, deadlines: {" + deadlines + "}}")->spec();
    return {spec_, managed_agents};
  }

  v1::Spec spec_;
};

TEST_F(DeadlinePolicyTest, SubstitutesActionsOnlyIfOnFaultIsRandomOrRepeat) {
  EXPECT_FALSE(MakePolicy("").substitutes());
  EXPECT_FALSE(MakePolicy("on_fault: wait").substitutes());
  EXPECT_TRUE(MakePolicy("on_fault: random").substitutes());
  EXPECT_TRUE(MakePolicy("on_fault: repeat").substitutes());
}

TEST_F(DeadlinePolicyTest, NeedsEveryAgentOnlyIfManagedAndNotSubstituted) {
  EXPECT_TRUE(MakePolicy("", true).needs_every_agent());
  EXPECT_FALSE(MakePolicy("", false).needs_every_agent());
  EXPECT_FALSE(MakePolicy("on_fault: random", true).needs_every_agent());
}

TEST_F(DeadlinePolicyTest, OnlyManagedAgentsHaveADefaultJoinTimeout) {
  EXPECT_EQ(MakePolicy("").GetTimeoutSeconds(WaitKind::kSeats), HUGE_VAL);
  EXPECT_EQ(MakePolicy("", true).GetTimeoutSeconds(WaitKind::kSeats), 60);
  EXPECT_EQ(MakePolicy("grace_seconds: 7", true).GetTimeoutSeconds(WaitKind::kSeats), 7);
}

TEST_F(DeadlinePolicyTest, JoinSecondsAppliesToEveryAgent) {
  for (const bool managed_agents : {false, true}) {
    EXPECT_EQ(MakePolicy("join_seconds: 3, grace_seconds: 7", managed_agents)
                  .GetTimeoutSeconds(WaitKind::kSeats),
              3);
  }
}

TEST_F(DeadlinePolicyTest, ActionTimeoutIsRoundSecondsIfSubstitutingElseGraceSeconds) {
  EXPECT_EQ(MakePolicy("").GetTimeoutSeconds(WaitKind::kActions), 60);
  EXPECT_EQ(MakePolicy("grace_seconds: 7").GetTimeoutSeconds(WaitKind::kActions), 7);
  EXPECT_EQ(MakePolicy("on_fault: random").GetTimeoutSeconds(WaitKind::kActions), 1);
  EXPECT_EQ(MakePolicy("on_fault: random, round_seconds: 4").GetTimeoutSeconds(WaitKind::kActions),
            4);
}

TEST_F(DeadlinePolicyTest, MechanismTimeoutIsIndependentOfGraceSeconds) {
  EXPECT_EQ(MakePolicy("grace_seconds: 7").GetTimeoutSeconds(WaitKind::kPayoffs), 30);
  spec_.mutable_game()->mutable_mechanism()->set_timeout_seconds(2);
  EXPECT_EQ(DeadlinePolicy(spec_, false).GetTimeoutSeconds(WaitKind::kPayoffs), 2);
}

TEST_F(DeadlinePolicyTest, NoSeatForfeitsUnlessTheSpecSetsALimit) {
  EXPECT_EQ(MakePolicy("on_fault: random").GetForfeitReason(1000000, 1e9), std::nullopt);
}

TEST_F(DeadlinePolicyTest, ASeatForfeitsAtForfeitAfterOrAboveMatchSeconds) {
  const DeadlinePolicy policy = MakePolicy("on_fault: random, forfeit_after: 3, match_seconds: 10");
  EXPECT_EQ(policy.GetForfeitReason(2, 10), std::nullopt);
  EXPECT_THAT(policy.GetForfeitReason(3, 0), Optional(HasSubstr("3 deadlines")));
  EXPECT_THAT(policy.GetForfeitReason(0, 10.5), Optional(HasSubstr("10 s")));
}

}  // namespace
}  // namespace hannan
