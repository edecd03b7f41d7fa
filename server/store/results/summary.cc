#include "server/store/results/summary.h"

#include <fstream>

#include "common/limits.h"
#include "server/engine/base/json.h"
#include "server/engine/match/recording.h"
#include "server/store/files/files.h"

namespace hannan {

absl::StatusOr<v1::Summary> LoadSummary(const Path& directory) {
  const Path path = directory / "summary.json";
  const auto json = ReadFile(path, limits::kMaxGameFileBytes);
  v1::Summary summary;
  const absl::Status parse_status = json.ok() ? FromJson(*json, summary) : json.status();
  if ((json.ok() ? !parse_status.ok() : absl::IsNotFound(parse_status)) &&
      PathExists(directory / "spec.yaml")) {
    return absl::DataLossError(absl::StrCat(
        path.string(), " is missing or damaged; rebuild the results with `hannan replay ",
        directory.string(), " --out NEW`"));
  }
  if (!json.ok()) {
    return Invalid(json.status().message(), "; expected the result directory of a match");
  }
  if (!parse_status.ok() || summary.players().empty()) {
    return Invalid(path.string(), " is not the summary of a match. ", parse_status.message());
  }
  if (summary.version() > kResultFormatVersion) {
    return Invalid(path.string(), " has format version ", summary.version(), ", expected at most ",
                   kResultFormatVersion, "; upgrade Hannan");
  }
  return summary;
}

std::optional<v1::Summary> LoadSummaryIfComplete(const Path& directory) {
  auto summary = LoadSummary(directory);
  if (!summary.ok() || !IsComplete(*summary)) return std::nullopt;
  std::map<std::string, std::int64_t> min_sizes(summary->file_bytes().begin(),
                                                summary->file_bytes().end());
  for (const char* name : kCsvFileNames) min_sizes.emplace(name, 1);
  for (const auto& [name, min_size] : min_sizes) {
    std::error_code error;
    const auto bytes = std::filesystem::file_size(directory / name, error);
    if (error || static_cast<std::int64_t>(bytes) < min_size) return std::nullopt;
  }
  if (std::ifstream page(directory / "report.html"); page) {
    std::string closing_tag;
    if (!(page.seekg(-8, std::ios::end) >> closing_tag) || closing_tag != "</html>") {
      return std::nullopt;
    }
  }
  return *std::move(summary);
}

}  // namespace hannan
