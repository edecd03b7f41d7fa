#include "server/engine/metrics/requirements.h"

#include "common/status.h"
#include "server/engine/model/tabulation.h"

namespace hannan {

MetricRequirements GetRequirements(v1::MetricGroup group) {
  // clang-format off
  switch (group) {
    case v1::METRIC_GROUP_STRATEGY:
    case v1::METRIC_GROUP_DISTANCE: return {.reports = true};
    case v1::METRIC_GROUP_DOMINATED:
    case v1::METRIC_GROUP_EXPLOITABILITY: return {.payoff_table = true, .reports = true};
    case v1::METRIC_GROUP_EQUILIBRIUM: return {.payoff_table = true};
    case v1::METRIC_GROUP_CCE_GAP: return {.regret = true};
    case v1::METRIC_GROUP_DYNAMIC_REGRET: return {.best_responses = true, .vectors = true};
    case v1::METRIC_GROUP_SWAP_REGRET:
      return {.regret = true, .no_contexts = true, .finite_actions = true, .vectors = true};
    case v1::METRIC_GROUP_DEVIATION: return {.payoff_table = true, .rivals = true, .policies = true};
    default: return {};
  }
  // clang-format on
}

absl::Status CheckRequirements(const MetricRequirements& required, const Game& game,
                               bool is_mixed_extension) {
  const GameCapabilities& capabilities = game.capabilities();
  if (required.regret && !capabilities.regret) {
    return Invalid("needs regret, which cannot be worked out in this game");
  }
  if (required.best_responses && game.matched_game() != nullptr) {
    return Invalid(
        "cannot be used in a population, where a player does not know its next partner; remove it");
  }
  // A mechanism searches for best responses only in recorded rounds.
  if (required.best_responses && (!capabilities.best_responses || capabilities.searched_gains)) {
    return Invalid("needs every round's best reply, which cannot be worked out in this game");
  }
  if (required.no_contexts && game.has_contexts()) return Invalid("needs a game without contexts");
  for (int i = 0; required.finite_actions && !is_mixed_extension && i < game.seat_count(); ++i) {
    if (!game.role(i).actions.finite()) return Invalid("needs a finite game");
  }
  if (required.payoff_table && game.has_groups() && game.capabilities().fixed) {
    return Invalid(
        "needs a payoff table, which a game with groups does not have; remove this metric or, in a "
        "small game, set `group: false` in `players`");
  }
  if (required.payoff_table && !HasPayoffTable(game)) {
    return Invalid("needs a fixed, finite game that is small enough for a payoff table");
  }
  if (required.rivals && game.player_count() < 2) {
    return Invalid("needs a game of two or more players");
  }
  return absl::OkStatus();
}

}  // namespace hannan
