#pragma once

#include <optional>
#include <vector>

#include "server/engine/model/table.h"

// Properties of a payoff table that are computed by enumerating its pure profiles.
namespace hannan {

struct PureEquilibrium {
  std::vector<int> actions;
  Index profile = 0;
  // Each player's smallest loss from deviating; infinite if the player has only one action.
  std::vector<double> margins;
  bool strict() const { return std::ranges::min(margins) > 0; }
};

// Returns the first `max_count` pure equilibria by profile index, sorted by their actions.
std::vector<PureEquilibrium> FindPureEquilibria(const Table& table, std::size_t max_count);

// Returns true if no player is indifferent between two actions against any profile of the others.
bool IsGeneric(const Table& table);

// The largest mu for which inequality (6) of "Hedging under uncertainty" holds everywhere around
// `equilibrium`; the inequality holds if that is positive. Both its sides are multilinear, so the
// pure profiles decide it exactly. `witness` is the profile at which it is tightest.
struct Stability {
  double mu;
  Index witness;
};
Stability ComputeGlobalStability(const Table& table, const PureEquilibrium& equilibrium);

// Returns the sum of the payoffs if there are two players and it is constant up to rounding.
std::optional<double> FindConstantSum(const Table& table);

// Returns player 0's payoffs in a two-player game, with a row for each of its actions.
Batch GetRowPlayerPayoffs(const Table& table);

}  // namespace hannan
