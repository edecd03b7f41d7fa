#include "server/store/sweep/curves.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "common/text.h"
#include "server/engine/formats/csv.h"

namespace hannan {

absl::StatusOr<std::vector<CurvePoint>> UnpackCurves(const v1::JobRecord& record) {
  const std::string& bytes = record.curves().points();
  std::vector<CurvePoint> points(bytes.size() / sizeof(CurvePoint));
  if (!points.empty()) std::memcpy(points.data(), bytes.data(), std::span(points).size_bytes());
  const auto has_series = [&](const CurvePoint& point) {
    return point.series >= 0 && point.series < record.curves().series_size();
  };
  if (bytes.size() % sizeof(CurvePoint) == 0 && std::ranges::all_of(points, has_series)) {
    return points;
  }
  return absl::DataLossError(absl::StrCat("the curves of cell ", record.job(),
                                          " are corrupt: expected 48 bytes for each point, and ",
                                          "series indices below ", record.curves().series_size()));
}

absl::Status CurveRecorder::OnSnapshot(const Snapshot& snapshot) {
  for (std::size_t s = 0; s < plan_.series().size(); ++s) {
    const Series& series = plan_.series()[s];
    AddPoint(snapshot.round, series.name, series.player, snapshot.statistics[s]);
  }
  return absl::OkStatus();
}

absl::Status CurveRecorder::ReadMetricsCsv(const Path& directory) {
  const Path path = directory / "metrics.csv";
  HANNAN_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, std::numeric_limits<int>::max()));
  HANNAN_ASSIGN_OR_RETURN(const Csv csv, ReadCsv({path, text}, ','));
  for (std::size_t i = 1; i < csv.rows.size(); ++i) {
    const std::vector<std::string>& cells = csv.rows[i].cells;
    if (cells.size() != 8) return Invalid(path.string(), ":", i + 1, ": expected 8 columns");
    const auto real = [&](int column) { return ParseNumber(cells[column]).value_or(NAN); };
    const auto integer = [&](int column) {
      return static_cast<int>(ParseNumber(cells[column]).value_or(kWholeGame));
    };
    AddPoint(integer(0), cells[1], integer(2), {real(3), real(4), real(5), real(6), real(7)});
  }
  return absl::OkStatus();
}

void CurveRecorder::AddPoint(int round, const std::string& metric, int player,
                             const Statistics& statistics) {
  if (std::isnan(statistics.mean)) return;
  const auto [entry, is_new] = series_indices_.try_emplace({metric, player}, curves_.series_size());
  if (is_new) {
    v1::JobRecord::Row& series = *curves_.add_series();
    series.set_metric(metric);
    if (player != kWholeGame) series.set_player(player);
  }
  const CurvePoint point{round, entry->second, statistics};
  curves_.mutable_points()->append(reinterpret_cast<const char*>(&point), sizeof point);
}

}  // namespace hannan
