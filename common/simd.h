#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"

// Selects the SIMD instruction set of the kernels and loops. The default is the best that the CPU
// supports. Results are bit-identical on all of them.
namespace hannan {

// Returns the targets that this CPU and build support, best first, such as "avx2" and "baseline".
std::vector<std::string> ListSimdTargets();

// Selects one of ListSimdTargets(). Not thread-safe: call it while no kernel runs.
absl::Status SetSimdTarget(const std::string& name);

namespace internal {
enum class LoopWidth : std::uint8_t { kBaseline, kAvx2, kAvx512 };
extern LoopWidth loop_width;
}  // namespace internal

}  // namespace hannan
