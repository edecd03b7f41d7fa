#include "absl/strings/str_join.h"
#include "client/learners/learners.h"
#include "client/learners/per_context_player.h"
#include "client/learners/rule.h"
#include "common/wire.h"

namespace hannan {
namespace {

PlayerOr MakeRule(const v1::Learner& learner, const Seat& seat) {
  using L = v1::Learner;
  // clang-format off
  switch (learner.rule_case()) {
    case L::kHedge: return Make(learner.hedge(), seat);
    case L::kEpsilonHedge: return Make(learner.epsilon_hedge(), seat);
    case L::kMirrorDescent: return Make(learner.mirror_descent(), seat);
    case L::kAdaHedge: return Make(learner.ada_hedge(), seat);
    case L::kTsallisInf: return Make(learner.tsallis_inf(), seat);
    case L::kAdaptiveGradient: return Make(learner.adaptive_gradient(), seat);
    case L::kAdaptiveBandit: return Make(learner.adaptive_bandit(), seat);
    case L::kFictitiousPlay: return Make(learner.fictitious_play(), seat);
    case L::kBestResponse: return Make(learner.best_response(), seat);
    case L::kExp3Ix: return Make(learner.exp3_ix(), seat);
    case L::kOptimisticHedge: return Make(learner.optimistic_hedge(), seat);
    case L::kRegretMatchingPlus: return Make(learner.regret_matching_plus(), seat);
    case L::kSwapHedge: return Make(learner.swap_hedge(), seat);
    case L::kOptimisticMirrorDescent: return Make(learner.optimistic_mirror_descent(), seat);
    case L::kBarrier: return Make(learner.barrier(), seat);
    case L::kQLearning: return Make(learner.q_learning(), seat);
    case L::kPacing: return Make(learner.pacing(), seat);
    case L::kAnchoredGradient: return Make(learner.anchored_gradient(), seat);
    case L::kRobustBandit: return Make(learner.robust_bandit(), seat);
    case L::kProbingGradient: return Make(learner.probing_gradient(), seat);
    case L::kUcb: return Make(learner.ucb(), seat);
    case L::kThompson: return Make(learner.thompson(), seat);
    case L::kEpsilonGreedy: return Make(learner.epsilon_greedy(), seat);
    case L::kM2Wu: return Make(learner.m2wu(), seat);
    case L::kMemoryOne: return Make(learner.memory_one(), seat);
    case L::kTitForTat: return Make(learner.tit_for_tat(), seat);
    case L::kGrimTrigger: return Make(learner.grim_trigger(), seat);
    case L::kWinStayLoseShift: return Make(learner.win_stay_lose_shift(), seat);
    case L::kConstant: return Make(learner.constant(), seat);
    case L::kUniform: return Make(learner.uniform(), seat);
    case L::RULE_NOT_SET: break;
  }
  // clang-format on
  return Invalid("the learner's `rule` is unset, or unknown to this version of Hannan");
}

v1::Learner GetDefaultLearner(const Seat& seat, bool robust) {
  v1::Learner learner;
  const bool is_bandit = seat.feedback == FeedbackKind::kBandit;
  if (HasBudget(seat)) {
    learner.mutable_pacing();
  } else if (seat.actions.finite() && !is_bandit) {
    learner.mutable_ada_hedge();
  } else if (seat.actions.finite()) {
    robust ? void(learner.mutable_robust_bandit()) : void(learner.mutable_tsallis_inf());
  } else if (is_bandit) {
    robust ? void(learner.mutable_probing_gradient()) : void(learner.mutable_adaptive_bandit());
  } else {
    robust ? void(learner.mutable_anchored_gradient()) : void(learner.mutable_adaptive_gradient());
  }
  return learner;
}

absl::Status ResolveLearner(v1::Learner& learner, const Seat& seat,
                            const LearnerFactory::Defaults& defaults) {
  if (learner.rule_case() == v1::Learner::RULE_NOT_SET) {
    learner = GetDefaultLearner(seat, defaults.robust_learners);
  }
  if (!learner.has_q_learning()) return absl::OkStatus();
  return PrependField("q_learning", ResolveInitialValues(*learner.mutable_q_learning(), defaults));
}

}  // namespace

v1::Learner GetLearnerOrDefault(const v1::Learner& learner, const Seat& seat) {
  return learner.rule_case() == v1::Learner::RULE_NOT_SET ? GetDefaultLearner(seat, true) : learner;
}

LearnerFactory GetBuiltInLearnerFactory() {
  return {.resolve = ResolveLearner, .make = MakeLearner};
}

PlayerOr MakeLearner(const v1::Learner& learner, const Seat& seat) {
  const v1::Learner resolved = GetLearnerOrDefault(learner, seat);
  PlayerOr player = MakeRule(resolved, seat);
  const bool needs_per_context_state =
      !seat.context.empty() && player.ok() && !(*player)->GetCapabilities().handles_context;
  if (needs_per_context_state && seat.context.count() == 0) {
    return PrependField(
        GetLearnerName(resolved),
        absl::UnimplementedError(
            absl::StrCat("needs a context with finitely many values, but player ", seat.player,
                         " has the continuous context ", absl::StrJoin(seat.context.names, " and "),
                         HasBudget(seat) ? "; use pacing, or an agent of your own"
                                         : "; give it `levels`, or use an agent of your own")));
  }
  if (needs_per_context_state) {
    player = std::make_unique<PerContextPlayer>(*std::move(player), seat);
  }
  if (absl::IsUnimplemented(player.status())) {
    player = absl::UnimplementedError(absl::StrCat(
        player.status().message(), "; name no learner to get ",
        GetLearnerName(GetLearnerOrDefault({}, seat)), ", or see `hannan list learners`"));
  }
  return PrependField(GetLearnerName(resolved), std::move(player));
}

}  // namespace hannan
