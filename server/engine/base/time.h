#pragma once

#include <chrono>

namespace hannan {

using TimePoint = std::chrono::steady_clock::time_point;

inline double SecondsBetween(TimePoint earlier, TimePoint later) {
  return std::chrono::duration<double>(later - earlier).count();
}

}  // namespace hannan
