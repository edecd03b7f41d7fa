// A table of uniformly random payoffs. A seed gives the same table on every machine.
#include "common/random.h"
#include "server/engine/games/table_game.h"

namespace hannan {

template <>
GameOr Make(const v1::RandomGame& parameters) {
  const std::vector<Index> counts(parameters.actions().begin(), parameters.actions().end());
  HANNAN_RETURN_IF_ERROR(PrependField("actions", Table::CountProfiles(counts)).status());
  const bool zero_sum = parameters.kind() == v1::RandomGame::KIND_ZERO_SUM;
  const bool shared = zero_sum || parameters.kind() == v1::RandomGame::KIND_COMMON_INTEREST;
  if (zero_sum && counts.size() != 2) {
    return PrependField("actions", Invalid("a zero-sum game has two players, not ", counts.size()));
  }
  std::vector<Role> roles;
  for (const Index count : counts) roles.push_back({"", ActionSet::Finite(count)});
  // Entrants see the title, and the seed would give them every payoff.
  Table table("Random game", std::move(roles));
  UniformStream stream(parameters.seed(), Purpose::kGame, table.player_count(), {0, 1});
  for (int p = 0; p < table.profile_count(); ++p) {
    const double* draws = stream.At(p + 1);
    for (int i = 0; i < table.player_count(); ++i) {
      table.payoff(i, p) = draws[shared ? 0 : i] * (zero_sum && i == 1 ? -1 : 1);
    }
  }
  return std::make_unique<TableGame>(std::move(table));
}

}  // namespace hannan
