#pragma once

#include <vector>

#include "server/engine/base/read_file.h"
#include "server/engine/model/metric.h"

namespace hannan {

// Compares the CSV file `stored` with the rows of `recomputed` that belong to `series`. Returns
// DataLossError with the first line that differs. With `allow_prefix`, `stored` may end early.
// `version` is the format version of `stored`.
absl::Status CompareRows(const Path& stored, const Path& recomputed,
                         const std::vector<Series>& series, bool allow_prefix, int version);

// Compares summary.json in two result directories. Returns DataLossError with the first field that
// differs.
absl::Status CompareSummaries(const Path& stored, const Path& recomputed);

}  // namespace hannan
