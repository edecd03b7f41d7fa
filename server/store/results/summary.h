#pragma once

#include <optional>

#include "hannan/v1/results.pb.h"
#include "server/engine/base/read_file.h"

namespace hannan {

inline constexpr const char* kCsvFileNames[] = {"metrics.csv", "samples.csv", "final.csv"};

// Reads `directory`/summary.json. Fails if its format is newer than this build's. Returns
// DataLossError if the directory has a spec and the summary is missing, empty or truncated.
absl::StatusOr<v1::Summary> LoadSummary(const Path& directory);

// Returns the summary if the match is complete and no result file is missing or truncated, and
// nullopt otherwise.
std::optional<v1::Summary> LoadSummaryIfComplete(const Path& directory);

}  // namespace hannan
