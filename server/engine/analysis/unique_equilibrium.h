#pragma once

#include <optional>

#include "server/engine/model/tabulation.h"

namespace hannan {

// Returns Game::GetEquilibrium, unless the game stores a table. Then returns the equilibrium only
// if a fast test proves it unique: strict dominance leaves one profile or a 2 x 2 game in which
// best responses cycle; inequality (6) holds everywhere; or the game is constant-sum,
// non-degenerate and has at most 10,000 profiles.
std::optional<Point> FindKnownEquilibrium(const Game& game);

}  // namespace hannan
