#pragma once

#include <optional>

#include "hannan/v1/inspection.pb.h"
#include "server/engine/model/tabulation.h"

namespace hannan {

// Runs the weighted-Hessian test, by the game's formula if it has one and otherwise by
// SampleHessian. Returns nullopt if the game varies between rounds or has no gradients.
std::optional<v1::Monotonicity> TestMonotonicity(const Game& game);

// Runs the test at seeded random points, by finite differences of the gradients. Returns nullopt if
// a player's actions are finite, or the game has groups or more than 300 components.
std::optional<v1::Monotonicity> SampleHessian(const Game& game);

}  // namespace hannan
