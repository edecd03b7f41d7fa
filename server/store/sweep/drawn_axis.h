#pragma once

#include <map>
#include <vector>

#include "server/store/sweep/sweep.h"

namespace hannan {

// Returns the k-th of `count` evenly spaced indices from 0 to `size` - 1.
inline int GetSpacedIndex(int k, int count, std::int64_t size) {
  return static_cast<int>(k * (size - 1) / std::max(count - 1, 1));
}

// The evenly spaced values of one of a sweep's axes that a report draws.
struct DrawnAxis {
  DrawnAxis(const Sweep& sweep, int axis_index, int count) {
    const v1::Sweep::Axis& all = sweep.plan().axes(axis_index);
    axis.set_path(all.path());
    for (int k = 0; k < count; ++k) {
      const int index = GetSpacedIndex(k, count, all.values_size());
      indices[index] = k;
      axis.add_values(sweep.FormatValue(axis_index, index));
    }
  }

  v1::Sweep::Axis axis;
  std::map<int, int> indices;  // Maps an index in the sweep's axis to one in `axis`.
};

}  // namespace hannan
