#pragma once

#include <string>
#include <vector>

#include "server/engine/plan/plan.h"

namespace hannan {

// Returns each game's title. Equal titles are followed by the first fields that distinguish the
// games, as in "Stag hunt (sigma 0.5)". Players may see the names, so the value of a field of
// `game`, which could reveal the payoffs, is replaced by a letter.
std::vector<std::string> CreateGameNames(const std::vector<PlanPtr>& games);

}  // namespace hannan
