// Checks the invariants of every learner, on every kind of seat that it supports.
#include <set>

#include "client/learners/learners.h"
#include "common/wire.h"
#include "server/engine/feedback/delay_queue.h"
#include "server/engine/spec/yaml.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

// A new learner adds a line here.
const std::vector<std::string> kLearners = {
    "hedge",
    "{hedge: {step: {power: -0.5}}}",
    "epsilon_hedge",
    "mirror_descent",
    "{mirror_descent: {regularizer: entropic, radius: {scale: 100, power: 1}}}",
    "ada_hedge",
    "tsallis_inf",
    "robust_bandit",
    "ucb",
    "thompson",
    "epsilon_greedy",
    "adaptive_gradient",
    "anchored_gradient",
    "m2wu",
    "{m2wu: {refresh_every: 7}}",
    "adaptive_bandit",
    "probing_gradient",
    "fictitious_play",
    "best_response",
    "exp3_ix",
    "optimistic_hedge",
    "regret_matching_plus",
    "swap_hedge",
    "{optimistic_mirror_descent: {regularizer: entropic}}",
    "{barrier: {beta: 0.5}}",
    "q_learning",
    "constant",
    "uniform",
};

v1::Learner ParseLearner(const std::string& yaml) {
  v1::Learner learner;
  FieldOrigins origins;
  EXPECT_EQ(SetField("", yaml, "test", learner, origins), absl::OkStatus());
  return learner;
}

class EveryLearner : public testing::TestWithParam<std::string> {
 protected:
  static void ForEachSupportedSeat(const std::function<void(const Seat&)>& check) {
    int supported_count = 0;
    for (const ActionSet& set :
         {ActionSet::Finite(1), ActionSet::Finite(5), ActionSet::Simplex(1), ActionSet::Simplex(3),
          ActionSet::Box({-1}, {3}), ActionSet::Box({0, 10, -0.3}, {1, 20, 0.1}),
          ActionSet::Budget(1, 2), ActionSet::Budget(4, 0.7)}) {
      for (const FeedbackKind feedback : {FeedbackKind::kBandit, FeedbackKind::kVector}) {
        Seat seat;
        seat.actions = set;
        seat.feedback = feedback;
        seat.rounds = 60;
        seat.replicas = {0, 19};
        seat.key = 5;
        if (!MakeLearner(ParseLearner(GetParam()), seat).ok()) continue;
        SCOPED_TRACE(set.ToString() +
                     (feedback == FeedbackKind::kBandit ? ", bandit" : ", vector"));
        ++supported_count;
        check(seat);
        seat.max_delay = 3;
        check(seat);
        seat.context = {{"value"}, {0, 1, 2}};
        check(seat);
        seat.max_delay.reset();
        check(seat);
      }
    }
    EXPECT_GT(supported_count, 0);
  }

  // Plays every round against payoffs of magnitude `payoff_scale` that depend only on the round,
  // row and replica. Returns the actions of the seat's last replica.
  // With `substitute_payoff`, every fourth round has that payoff, for a substituted action.
  // With `other_context_scale`, it multiplies the payoffs at every context level but the first, and
  // only the actions at the first level are returned.
  static std::vector<double> PlayRounds(const Seat& seat, double payoff_scale = 1,
                                        std::optional<double> substitute_payoff = {},
                                        std::optional<double> other_context_scale = {}) {
    const auto player = MakeLearner(ParseLearner(GetParam()), seat).value();
    const auto [first, count] = seat.replicas;
    const Index replicas_per_seat = count / std::ssize(seat.keys().values);
    Actions actions(seat.actions, count);
    actions.report = Batch(seat.actions.size, count);
    Batch values(seat.feedback_rows(), count);
    v1::FeedbackSpec feedback_spec;
    feedback_spec.mutable_delay()->set_max(3);
    feedback_spec.set_loss(0.3);
    std::optional<DelayQueue> delay_queue;
    if (seat.max_delay) delay_queue.emplace(feedback_spec, seat, seat.keys());
    Context context(seat.context, count);
    std::vector<double> played;
    for (int round = 1; round <= seat.rounds; ++round) {
      for (Index i = 0; i < values.size(); ++i) {
        const Index address = 7919 * round + 101 * (i / count) + first + i % replicas_per_seat;
        values[i] = payoff_scale * std::sin(static_cast<double>(address));
      }
      for (Index r = 0; r < context.indices.size(); ++r) {
        context.values[r] = context.indices[r] =
            (round * round / 7 + first + r % replicas_per_seat) % 3;
        for (Index k = 0; other_context_scale && context.indices[r] > 0 && k < values.rows(); ++k) {
          values(k, r) *= *other_context_scale;
        }
      }
      const bool substituted = substitute_payoff && round % 4 == 0;
      if (substituted) values.Fill(*substitute_payoff);
      const long allocations_before = GetAllocationCount();
      if (!seat.context.empty()) player->See(context);
      player->Act(round, actions);
      const long allocations_after_act = GetAllocationCount();
      actions.reported = player->Report(actions.report);
      const long allocations_after_report = GetAllocationCount();
      Feedback feedback =
          delay_queue ? delay_queue->Advance(round, values) : Feedback{round, values};
      feedback.own_action = !substituted;
      player->Observe(actions, feedback);
      EXPECT_EQ(allocations_after_act - allocations_before + GetAllocationCount() -
                    allocations_after_report,
                0);
      EXPECT_EQ(CheckFeasible(seat.actions, actions), absl::OkStatus()) << "round " << round;
      if (other_context_scale && context.indices[count - 1] > 0) continue;
      for (Index k = 0; k < seat.actions.size; ++k) {
        played.push_back(actions.Component(k, count - 1));
      }
    }
    return played;
  }
};

TEST_P(EveryLearner, StaysFeasibleAndAllocatesNothingAtAnyPayoffScale) {
  ForEachSupportedSeat([](const Seat& seat) {
    for (const double payoff_scale : {0.0, 1e-12, 1e12, 1e30}) PlayRounds(seat, payoff_scale);
  });
}

TEST_P(EveryLearner, ActionsAreIndependentOfReplicaRangeAndSimdTarget) {
  ForEachSupportedSeat([](Seat seat) {
    const std::vector<double> expected = PlayRounds(seat);
    ForEachSimd([&] {
      for (const ReplicaRange replicas : {ReplicaRange{18, 1}, ReplicaRange{3, 16}}) {
        seat.replicas = replicas;
        EXPECT_EQ(PlayRounds(seat), expected);
      }
    });
  });
}

// Fails for a learner that seeds a stream with `key` instead of `keys()`.
TEST_P(EveryLearner, ActionsAreIndependentOfSeatBatching) {
  ForEachSupportedSeat([](Seat seat) {
    const std::vector<double> expected = PlayRounds(seat);
    seat.more_keys = {9, std::exchange(seat.key, 8)};
    for (const ReplicaRange replicas : {ReplicaRange{18, 3}, ReplicaRange{3, 48}}) {
      seat.replicas = replicas;
      EXPECT_EQ(PlayRounds(seat), expected);
    }
  });
}

TEST_P(EveryLearner, IgnoresBanditPayoffOfSubstitutedAction) {
  ForEachSupportedSeat([](const Seat& seat) {
    if (seat.feedback != FeedbackKind::kBandit) return;
    EXPECT_EQ(PlayRounds(seat, 1, 50), PlayRounds(seat, 1, -50));
  });
}

// Fails for a learner that omits part of its state from Declare.
TEST_P(EveryLearner, ActionsAreIndependentOfPayoffsAtOtherContextLevels) {
  ForEachSupportedSeat([](const Seat& seat) {
    if (seat.context.empty()) return;
    EXPECT_EQ(PlayRounds(seat, 1, {}, 1), PlayRounds(seat, 1, {}, -3));
  });
}

INSTANTIATE_TEST_SUITE_P(, EveryLearner, testing::ValuesIn(kLearners));

class EveryDefaultLearner : public EveryLearner {};

// Scaling by a power of two has no rounding error, so the actions must be exactly equal.
TEST_P(EveryDefaultLearner, IsInvariantToPayoffAndActionScale) {
  ForEachSupportedSeat([](Seat seat) {
    std::vector<double> expected = PlayRounds(seat);
    EXPECT_EQ(PlayRounds(seat, 0x1p-20), expected);
    if (seat.actions.uses_probabilities()) return;
    seat.actions.total *= 1024;
    for (std::vector<double>* numbers : {&seat.actions.lower, &seat.actions.upper, &expected}) {
      for (double& number : *numbers) number *= 1024;
    }
    EXPECT_EQ(PlayRounds(seat, 0x1p30), expected);
  });
}

INSTANTIATE_TEST_SUITE_P(, EveryDefaultLearner, testing::Values("{}"));

TEST(LearnerHarness, CoversEveryRule) {
  // These need a budget or a rival, and are tested separately.
  std::set<std::string> covered = {"pacing", "memory_one", "tit_for_tat", "grim_trigger",
                                   "win_stay_lose_shift"};
  for (const std::string& yaml : kLearners) covered.insert(GetLearnerName(ParseLearner(yaml)));
  EXPECT_EQ(covered.size(), v1::Learner::descriptor()->field_count());
}

}  // namespace
}  // namespace hannan
