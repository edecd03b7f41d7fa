#include "server/engine/metrics/samples.h"

#include <algorithm>

namespace hannan {

Samples ComputeSamples(std::span<const double> values) {
  const Index replicas = std::ssize(values);
  const Index n = std::min(Samples::kCount, replicas);
  Samples samples{};
  std::array<Index, Samples::kCount + 1> group_starts{};
  for (Index g = 0; g <= n; ++g) group_starts[g] = g * replicas / n;
  // The groups' sums are interleaved, so that no addition depends on the previous one.
  std::array<double, Samples::kCount> sums{};
  const Index min_size = replicas / n;
  for (Index i = 0; i < min_size; ++i) {
    for (Index g = 0; g < n; ++g) sums[g] += values[group_starts[g] + i];
  }
  for (Index g = 0; g < n; ++g) {
    const Index size = group_starts[g + 1] - group_starts[g];
    samples.replicas[g] = values[g];
    samples.groups[g] = (size > min_size ? sums[g] + values[group_starts[g] + min_size] : sums[g]) /
                        static_cast<double>(size);
  }
  return samples;
}

}  // namespace hannan
