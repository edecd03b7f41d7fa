#include "server/store/results/known_faults.h"

#include "absl/strings/str_join.h"
#include "server/engine/match/theorem_scope.h"

namespace hannan {
namespace {

bool HasRealignedTable(const Game& game) {
  return (game.table() && game.table()->realigned()) ||
         std::ranges::any_of(game.states(), [](auto* state) { return HasRealignedTable(*state); });
}

}  // namespace

std::vector<KnownFault> FindKnownFaults(const Plan& plan) {
  using enum KnownFault::Scope;
  using L = v1::Learner;
  const v1::Spec& spec = plan.spec();
  const auto has_seat = [&](const auto& predicate) {
    for (int i = 0; i < plan.seat_count(); ++i) {
      if (predicate(plan.seat(i), plan.game().role(i))) return true;
    }
    return false;
  };
  const auto has_learner = [&](bool frozen, std::initializer_list<L::RuleCase> rules) {
    return has_seat([&](const SeatPlan& seat, const Role&) {
      return (seat.frozen || !frozen) && std::ranges::contains(rules, seat.learner.rule_case());
    });
  };
  std::vector<KnownFault> faults;
  const auto add_if = [&](bool condition, KnownFault::Scope scope, const char* description) {
    if (condition) faults.push_back({description, scope});
  };

  add_if(spec.action_error() > 0 && has_seat([](const SeatPlan& seat, const Role&) {
           return seat.learner.has_q_learning() && !seat.frozen && seat.feedback.reveal_actions() &&
                  seat.feedback.kind() == v1::FEEDBACK_KIND_VECTOR;
         }),
         kPlay, "q_learning with payoff vectors read the wrong state after an action error");
  add_if(has_seat([](const SeatPlan& seat, const Role& role) {
           const v1::QLearning& parameters = seat.learner.q_learning();
           return seat.learner.has_q_learning() && !seat.frozen && role.context.count() > 1 &&
                  (!parameters.has_discount() || parameters.discount() > 0);
         }),
         kPlay, "q_learning took future values from the current context instead of the next");
  add_if(has_learner(true, {L::kEpsilonHedge, L::kEpsilonGreedy, L::kUcb, L::kThompson}), kPlay,
         "a frozen seat still explored");
  add_if(has_learner(true, {L::kMemoryOne, L::kTitForTat, L::kGrimTrigger, L::kWinStayLoseShift}),
         kPlay, "a frozen memory-one strategy ignored the last round");
  add_if(spec.action_error() > 0 && has_learner(false, {L::kGrimTrigger}), kPlay,
         "grim_trigger reacted to its own action errors");
  add_if(plan.continues_match(), kPlay,
         "`start.from` repeated the first match's random draws if the seed was the same");
  add_if(HasRealignedTable(plan.game()), kPlay, "action labels in another order were ignored");

  const MetricSet& metrics = plan.metrics();
  add_if(spec.has_target() && (!metrics.IsDistanceFromEquilibrium() || spec.game().has_states()),
         kMetrics, "distance_sq ignored `target`");
  add_if((spec.game().has_auction() || spec.game().has_congestion()) &&
             (metrics.has(v1::METRIC_GROUP_EQUILIBRIUM) || metrics.has(v1::METRIC_GROUP_DOMINATED)),
         kMetrics, "rounding could hide equilibria and make actions look dominated");
  add_if(plan.stable_for() > 0 && plan.last_round() < plan.rounds() && plan.ever_reports(),
         kMetrics,
         "with `stop.chance` and `stop.stable_for`, the last self-reports could be missing");

  add_if(HasUnusedFeedback(spec), kOther,
         "the match's `feedback` was accepted although it applied to no seat");
  add_if(has_learner(false, {L::kHedge, L::kMirrorDescent}) && FindFieldOutsideTheorems(spec),
         kOther, "theorems were claimed for matches that they do not cover");
  add_if(plan.last_round() < plan.rounds() && has_seat([](const SeatPlan& seat, const Role&) {
           return seat.occupant == Occupant::kLearner;
         }),
         kOther, "after `stop.chance`, `run` stored `rounds` as the round in state files");
  return faults;
}

std::string DescribeFaults(const std::vector<KnownFault>& faults) {
  const auto append = [](std::string* out, const KnownFault& fault) { *out += fault.description; };
  return absl::StrCat("in Hannan 0.2.0 and earlier, ", absl::StrJoin(faults, ", and ", append));
}

absl::Status CheckContinuable(const Plan& plan) {
  std::vector<KnownFault> faults = FindKnownFaults(plan);
  std::erase_if(faults, [](const auto& fault) { return fault.scope != KnownFault::Scope::kPlay; });
  if (faults.empty()) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("the stored results cannot be continued, because they may come from a fault: ",
                   DescribeFaults(faults), "; play again with another --out"));
}

}  // namespace hannan
