#pragma once

#include <array>
#include <span>

#include "server/engine/model/metric.h"

namespace hannan {

// The values of a series that samples.csv stores for reports. With fewer than kCount replicas, each
// array has only that many valid entries.
struct Samples {
  static constexpr Index kCount = 8;

  std::array<double, kCount> replicas;  // The first replicas' values, for trajectories.
  std::array<double, kCount> groups;    // Means of disjoint groups, for slope intervals.
};

// Reports draw the first 12 players and the first 16 components, but whole bid functions and
// impulse responses.
inline bool IsSampled(const Series& series) {
  return series.player < 12 && (series.component < 16 || series.traits.curve);
}

Samples ComputeSamples(std::span<const double> values);

}  // namespace hannan
