#pragma once

#include <array>
#include <optional>
#include <vector>

#include "common/batch.h"

namespace hannan {

// Estimates the supports of optimal row and column strategies, with equal sizes, in the zero-sum
// game that pays the row player payoffs(row, column). The payoffs must not all be equal. Returns
// nullopt if the two sizes differ by more than 10%, as the estimate is then unreliable.
std::optional<std::array<std::vector<int>, 2>> EstimateSupports(const Batch& payoffs);

}  // namespace hannan
