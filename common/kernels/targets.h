#pragma once

// Include before any Highway header. The variants of AVX-512 and SSE add build time and no speed.
// Arm uses NEON: SVE's vectors have no size, so the kernels could not keep them in closures.
#include "hwy/detect_targets.h"

#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | (HWY_AVX3 - 1) | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
