#pragma once

#include <vector>

#include "hannan/v1/results.pb.h"
#include "server/store/files/files.h"

namespace hannan {

// Loads a page's data from a result directory, which may still be being written. Includes only the
// rows after `after_round`.
absl::StatusOr<v1::MatchView> LoadMatchView(const Path& directory, int after_round = 0);

// Writes `directory`/report.html. Takes `summary` because summary.json is written afterwards.
absl::Status WriteMatchReport(const Path& directory, const v1::Summary& summary);

// Writes one self-contained page that overlays the matches in `directories`.
absl::Status WriteComparisonReport(const std::vector<Path>& directories, const Path& output_path);

}  // namespace hannan
