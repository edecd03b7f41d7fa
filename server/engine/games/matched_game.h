#pragma once

#include "server/engine/games/table_game.h"

// The finite game that is played on each edge of a network, or in each match of a population.
namespace hannan {

// Fails unless `spec` is a fixed, finite game that has a payoff table.
absl::StatusOr<std::unique_ptr<TableGame>> MakeMatchedGame(const v1::Game& spec,
                                                           const GameFiles& files,
                                                           const FormatOptions& format);

// Returns InvalidArgumentError, with a counterexample, if exchanging two players changes the game.
absl::Status CheckSymmetric(const Table& table);

}  // namespace hannan
