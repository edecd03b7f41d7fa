#pragma once

#include "server/engine/model/game.h"
#include "server/engine/model/metric.h"

namespace hannan {

// Whether the game has no contexts, and its strategies have two free coordinates in total.
bool HasBasins(const Game& game);

// Creates the series start[k] and end[k]: those coordinates in the first and the latest round. They
// come from a player's reported strategy, or else from its action.
std::unique_ptr<Metric> NewBasinMetric(const Game& game, Index replicas);

}  // namespace hannan
