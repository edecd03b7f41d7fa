#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "common/extended.h"
#include "hannan/v1/game.pb.h"
#include "server/engine/model/tabulation.h"

namespace hannan {

// max(0, slope * level + offset), with a positive slope.
struct Ramp {
  ExtendedFloat At(ExtendedFloat level) const {
    return std::max<ExtendedFloat>(0, slope * level + offset);
  }
  ExtendedFloat slope, offset;
};

// Water-filling: returns the highest level up to `cap` at which the ramps sum to at most `budget`.
ExtendedFloat FindWaterLevel(std::span<const Ramp> ramps, ExtendedFloat cap, ExtendedFloat budget);

// Returns the auction's unique equilibrium, or nullopt if there are more than 1,000 resources or
// the solver does not converge.
std::optional<Point> FindKellyEquilibrium(const v1::Kelly& auction);

}  // namespace hannan
