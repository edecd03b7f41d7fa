#include "server/engine/model/tabulation.h"

#include <algorithm>

namespace hannan {

void EvaluateAllProfiles(Evaluator& evaluator, const Table& table,
                         const std::function<void(const Round&, Index, Index)>& visit) {
  Round round = evaluator.game().NewRound(evaluator.replica_count());
  for (Index first = 0; first < table.profile_count(); first += round.replica_count()) {
    const Index count = std::min(round.replica_count(), table.profile_count() - first);
    for (int i = 0; i < table.player_count(); ++i) {
      for (Index r = 0; r < count; ++r) round.actions[i].indices[r] = table.GetAction(first + r, i);
    }
    evaluator.EvaluateRound(round);
    visit(round, first, count);
  }
}

bool HasPayoffTable(const Game& game) {
  if (game.table()) return true;
  if (game.capabilities().external || !game.capabilities().fixed || game.has_groups()) return false;
  double action_count = 0;
  Index profile_count = 1;
  for (int i = 0; i < game.player_count(); ++i) {
    const ActionSet& set = game.role(i).actions;
    profile_count *= set.size;
    action_count += static_cast<double>(set.size);
    if (!set.finite() || profile_count * game.player_count() > 1'000'000 ||
        action_count * static_cast<double>(profile_count) > 1e8) {
      return false;
    }
  }
  return true;
}

std::shared_ptr<const Table> GetPayoffTable(const Game& game) {
  if (game.table() || !HasPayoffTable(game)) return game.table();
  auto table = std::make_shared<Table>(game.title(), game.roles());
  const auto evaluator =
      game.NewEvaluator({.replicas = {0, std::min<Index>(table->profile_count(), 64)}});
  EvaluateAllProfiles(*evaluator, *table, [&](const Round& round, Index first, Index count) {
    for (int i = 0; i < game.player_count(); ++i) {
      for (Index r = 0; r < count; ++r) table->payoff(i, first + r) = round.outcomes[i].payoff[r];
    }
  });
  return table;
}

}  // namespace hannan
