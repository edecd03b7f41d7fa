#pragma once

#include "server/engine/plan/plan.h"

namespace hannan {

// Returns the message that describes a seat, and any revealed game, to its agent.
v1::Seat MakeWireSeat(const Plan& plan, int player);

// Fails if the spec's `instructions` are too long, or a seat has `reveal_game` and the game cannot
// be described to it.
absl::Status CheckRevealable(const Plan& plan);

}  // namespace hannan
