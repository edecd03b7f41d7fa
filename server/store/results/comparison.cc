#include "server/store/results/comparison.h"

#include <array>
#include <cmath>
#include <fstream>
#include <set>

#include "absl/strings/str_split.h"
#include "common/status.h"
#include "common/text.h"
#include "server/engine/match/recording.h"
#include "server/store/results/summary.h"

namespace hannan {
namespace {

// Format version 1 summed these metrics in another order, so their last digits may differ.
bool HasLegacySummationOrder(std::string_view metric, int version) {
  constexpr std::string_view kMetrics[] = {"payoff",       "welfare_avg", "regret",
                                           "regret_bound", "cce_gap_avg", "cce_gap_bound_avg",
                                           "nash_gap",     "profit_gain", "relative_gap"};
  return version == 1 && std::ranges::contains(kMetrics, metric);
}

// The `metric` and `player` cells of a row, with the comma between them.
std::string GetSeriesKey(const std::string& row) {
  const std::size_t start = row.find(',') + 1;
  return row.substr(start, row.find(',', row.find(',', start) + 1) - start);
}

bool IsNear(double a, double b, double scale) {
  return std::abs(a - b) <= 1e-7 * std::max({std::abs(b), std::abs(scale), 1.0});
}

bool AreRowsEquivalent(const std::string& stored, const std::string& recomputed, int version) {
  if (stored == recomputed) return true;
  const std::vector<std::string> stored_cells = absl::StrSplit(stored, ',');
  const std::vector<std::string> recomputed_cells = absl::StrSplit(recomputed, ',');
  if (stored_cells.size() != recomputed_cells.size() || recomputed_cells.size() < 4 ||
      !HasLegacySummationOrder(recomputed_cells[1], version)) {
    return false;
  }
  const auto parse_cell = [](const std::string& cell) { return ParseNumber(cell).value_or(NAN); };
  for (std::size_t c = 0; c < recomputed_cells.size(); ++c) {
    if (stored_cells[c] == recomputed_cells[c]) continue;
    if (c < 3 || !IsNear(parse_cell(stored_cells[c]), parse_cell(recomputed_cells[c]),
                         parse_cell(recomputed_cells[3]))) {
      return false;
    }
  }
  return true;
}

bool AreStatisticsEquivalent(const std::string& metric, const v1::Statistics& a,
                             const v1::Statistics& b, int version) {
  using S = v1::Statistics;
  return std::ranges::all_of(
      std::array{&S::mean, &S::sd, &S::q05, &S::q50, &S::q95}, [&](auto getter) {
        return (a.*getter)() == (b.*getter)() || (HasLegacySummationOrder(metric, version) &&
                                                  IsNear((a.*getter)(), (b.*getter)(), b.mean()));
      });
}

}  // namespace

absl::Status CompareRows(const Path& stored, const Path& recomputed,
                         const std::vector<Series>& series, bool allow_prefix, int version) {
  std::set<std::string> series_keys = {"metric,player"};
  for (const Series& entry : series) {
    series_keys.insert(absl::StrCat(entry.name, ",",
                                    entry.player == kWholeGame ? "" : absl::StrCat(entry.player)));
  }
  if (version < kResultFormatVersion) {  // An older format lacks the series added since.
    std::set<std::string> stored_keys;
    std::ifstream file(stored);
    for (std::string row; std::getline(file, row);) stored_keys.insert(GetSeriesKey(row));
    std::erase_if(series_keys, [&](const std::string& key) { return !stored_keys.contains(key); });
  }
  std::ifstream stored_file(stored);
  if (!stored_file) return FileError("open", stored);
  std::ifstream recomputed_file(recomputed);
  const auto read_recomputed_row = [&] {
    for (std::string row; std::getline(recomputed_file, row);) {
      if (series_keys.contains(GetSeriesKey(row))) return row;
    }
    return std::string();
  };
  for (int line = 1;; ++line) {
    std::string row;
    std::getline(stored_file, row);
    const std::string expected = read_recomputed_row();
    if (stored_file.eof() && (allow_prefix || row == expected)) return absl::OkStatus();
    if (AreRowsEquivalent(row, expected, version)) continue;
    return absl::DataLossError(absl::StrCat(stored.string(), ":", line, ": has '",
                                            SanitizeText(row, 200), "', but the replay gives '",
                                            expected, "'"));
  }
}

absl::Status CompareSummaries(const Path& stored, const Path& recomputed) {
  HANNAN_ASSIGN_OR_RETURN(const v1::Summary stored_summary, LoadSummary(stored));
  HANNAN_ASSIGN_OR_RETURN(v1::Summary recomputed_summary, LoadSummary(recomputed));
  const auto mismatch_error = [&](const std::string& field) {
    return absl::DataLossError(absl::StrCat((stored / "summary.json").string(),
                                            " differs from the replay in ",
                                            SanitizeText(field, 100)));
  };
  // The replay may have more metrics.
  const auto compare_metrics = [&](const auto& metrics, auto& replayed) {
    for (const auto& [name, statistics] : metrics) {
      if (!AreStatisticsEquivalent(name, statistics, replayed[name], stored_summary.version())) {
        return mismatch_error(name);
      }
    }
    return absl::OkStatus();
  };
  if (stored_summary.status() != recomputed_summary.status() ||
      stored_summary.players_size() != recomputed_summary.players_size()) {
    return mismatch_error("its status or players");
  }
  for (int i = 0; i < stored_summary.players_size(); ++i) {
    v1::PlayerSummary& player = *recomputed_summary.mutable_players(i);
    HANNAN_RETURN_IF_ERROR(
        compare_metrics(stored_summary.players(i).metrics(), *player.mutable_metrics()));
    if (!std::ranges::equal(stored_summary.players(i).last_action(), player.last_action())) {
      return mismatch_error("last_action");
    }
    for (const auto& [kind, count] : player.incidents()) {
      const auto& counts = stored_summary.players(i).incidents();
      if (!counts.contains(kind) || counts.at(kind) != count) {
        return mismatch_error("the count of " + kind);
      }
    }
  }
  return compare_metrics(stored_summary.metrics(), *recomputed_summary.mutable_metrics());
}

}  // namespace hannan
