#pragma once

#include "server/engine/model/evaluator.h"

namespace hannan {

enum class OpponentKind : std::uint8_t {
  kStationary,  // Independent draws, in which one action is better on average.
  kSwitching,   // The better action changes whenever the round's number doubles.
  kAdaptive,    // It predicts the seat's action from its past ones, and pays nothing for it.
};

// Returns a game for one seat against an opponent that sets each round's payoff of every action, or
// slope of every component, within +-scale, before it sees the seat's action. The level of the
// seat's context, if it has one, decides which action is better.
std::shared_ptr<const Game> MakeOpponentGame(OpponentKind kind, const Seat& seat, double scale);

}  // namespace hannan
