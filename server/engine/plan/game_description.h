#pragma once

#include <memory>
#include <string>

#include "server/engine/games/games.h"

// What `reveal_game` tells a seat.
namespace hannan {

struct GameDescription {
  std::string rules;            // Seat.rules of play.proto.
  std::string parameters_json;  // Seat.parameters_json.
};

// Describes `game`, which was made from `spec` and `files`, to `seat`. The result holds no seed,
// file path or random draw of the match. Fails if the game has no description.
absl::StatusOr<GameDescription> DescribeGame(const v1::Game& spec, const Game& game,
                                             const GameFiles& files, int seat);

// Returns the game's payoff table, or null if it has none or the table is too large to reveal.
std::shared_ptr<const Table> GetRevealableTable(const Game& game);

// Returns profile number `n` in the order in which the last player's action varies fastest.
Index GetRowMajorProfile(const Table& table, Index n);

}  // namespace hannan
