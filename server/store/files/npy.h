#pragma once

#include <span>

#include "common/batch.h"
#include "common/state.h"
#include "server/store/files/files.h"

namespace hannan {

// Writes an array of int64 or else double, with its last axis innermost, in NumPy's .npy format.
absl::Status WriteNpy(const Path& path, const void* data, bool is_int64,
                      std::span<const Index> shape);

// Writes `state` in the format that formats/state_file.h describes.
absl::Status WriteState(const Path& path, const SavedState& state);

}  // namespace hannan
