#pragma once

#include "server/engine/match/round_driver.h"

// The final values of each player, in a match whose series describe groups.
namespace hannan {

// Returns arrays whose first axis after the replica is the player: `seat`, `last_action`, and one
// for each name among the seats' series. `values` has the rows of the plan's SeriesTable. The
// result is empty unless the game has groups, or is a network or a population.
SavedState CollectPlayerArrays(const Plan& plan, Drivers drivers, const Batch& values);

// Describes the first replica of `driver`, whose game has a graph.
v1::GraphSample SampleGraph(const RoundDriver& driver);

}  // namespace hannan
