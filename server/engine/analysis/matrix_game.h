#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "common/batch.h"

namespace hannan {

struct Maximin {
  std::vector<double> row, column;  // Optimal mixed strategies.
  double value;                     // The payoff that `row` guarantees.
};

// kWarm starts from estimated supports. It is many times faster on a large unstructured game, and
// slightly slower on others.
enum class SimplexStart : std::uint8_t { kCold, kWarm };

// Solves the zero-sum game in which the row player gets payoffs(row, column), by linear
// programming. Returns nullopt if the solver fails.
std::optional<Maximin> SolveMatrixGame(const Batch& payoffs,
                                       SimplexStart start = SimplexStart::kCold);

}  // namespace hannan
