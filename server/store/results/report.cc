#include "server/store/results/report.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <fstream>
#include <set>
#include <utility>

#include "common/limits.h"
#include "common/status.h"
#include "common/text.h"
#include "server/engine/base/json.h"
#include "server/store/pages/assets.h"
#include "server/store/results/summary.h"
#include "server/store/results/transcript_file.h"

namespace hannan {
namespace {

constexpr std::size_t kDownsampleThresholdBytes = 4 << 20;

// Returns the row's "round,metric,player" prefix.
std::string_view GetRowKey(std::string_view row) {
  std::size_t end = 0;
  for (int i = 0; i < 3 && end != std::string_view::npos; ++i) end = row.find(',', end + 1);
  return row.substr(0, end);
}

// Returns 0 if `text` does not start with a number.
int ParseLeadingInt(std::string_view text) {
  int number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

// Returns "3],1" for "7,action[3],1", and "" for a series without components.
std::string_view GetComponentKey(std::string_view row) {
  const std::string_view key = GetRowKey(row);
  const std::size_t bracket = key.find('[');
  return bracket == std::string_view::npos ? std::string_view() : key.substr(bracket + 1);
}

// Returns the keys, as from GetComponentKey, of the components that charts may show although
// samples.csv lacks them: each player's 16 most played or, until those are known, its first 48.
std::set<std::string, std::less<>> SelectMostPlayedComponents(const v1::Summary& summary) {
  std::set<std::string, std::less<>> selected;
  for (int i = 0; i < std::min(summary.players_size(), 12); ++i) {
    const v1::PlayerSummary& player = summary.players(i);
    std::vector<std::pair<double, int>> ranked;
    for (int k = 0; k < player.last_action_size(); ++k) {
      const auto frequency = player.metrics().find(absl::StrCat("frequency[", k, "]"));
      const double mean_frequency =
          frequency == player.metrics().end() ? 0 : frequency->second.mean();
      ranked.emplace_back(-std::abs(player.last_action(k)) - mean_frequency, k);
    }
    std::ranges::sort(ranked);
    const int count = ranked.empty() ? 48 : std::min(player.last_action_size(), 16);
    for (int n = 0; n < count; ++n) {
      selected.insert(absl::StrCat(ranked.empty() ? n : ranked[n].second, "],", i));
    }
  }
  return selected;
}

// Returns whether `row` is part of a trajectory plot, which downsampling would distort.
bool IsTrajectoryRow(const v1::Summary& summary, std::string_view row) {
  const std::string_view component = GetComponentKey(row);
  if (component.empty() || component.ends_with(',')) return false;
  const int player = ParseLeadingInt(component.substr(component.find(',') + 1));
  if (player < 0 || player >= summary.players_size()) return false;
  const int size = summary.players(player).last_action_size();
  return size == 3 || (size < 3 && summary.players_size() == 2);
}

// With `downsample`, a large table keeps only every nth recorded round, the first 20 and the last.
absl::StatusOr<v1::MatchView> CreateMatchView(const Path& directory, const v1::Summary& summary,
                                              int after_round, bool downsample) {
  v1::MatchView view;
  *view.mutable_summary() = summary;
  view.set_name(SanitizeText(NormalizeDirectoryPath(directory).filename().string(), 200));
  HANNAN_ASSIGN_OR_RETURN(*view.mutable_spec_yaml(),
                          ReadFile(directory / "spec.yaml", limits::kMaxGameFileBytes));
  HANNAN_ASSIGN_OR_RETURN(std::string samples,
                          ReadFile(directory / "samples.csv", limits::kMaxGameFileBytes));
  samples.resize(samples.rfind('\n') + 1);
  std::ifstream metrics(directory / "metrics.csv");
  if (!metrics) return FileError("open", directory / "metrics.csv");
  const std::string_view lines = std::string_view(samples).substr(0, samples.size() - 1);
  const int last_round = ParseLeadingInt(lines.substr(lines.rfind('\n') + 1));
  const std::size_t stride = downsample ? 1 + samples.size() / kDownsampleThresholdBytes : 1;
  const auto most_played = SelectMostPlayedComponents(summary);
  std::size_t recorded_round_count = 0;
  int round = 0;  // The header row counts as round 0.
  // samples.csv has some of the rows of metrics.csv, in the same order.
  std::string_view remaining_samples = samples;
  for (std::string row; std::getline(metrics, row) && !metrics.eof();) {
    if (const int next = ParseLeadingInt(row); std::exchange(round, next) != next) {
      ++recorded_round_count;
    }
    if (round > last_round) break;
    std::string_view sample;
    if (GetRowKey(row) == GetRowKey(remaining_samples)) {
      sample = remaining_samples.substr(0, remaining_samples.find('\n') + 1);
    }
    remaining_samples.remove_prefix(sample.size());
    if (sample.empty() && !most_played.contains(GetComponentKey(row))) continue;
    if (round > 0 && round <= after_round) continue;
    const bool keep_round =
        recorded_round_count <= 20 || recorded_round_count % stride == 0 || round == last_round;
    if (!keep_round && !IsTrajectoryRow(summary, row)) continue;
    absl::StrAppend(view.mutable_metrics_csv(), row, "\n");
    view.mutable_samples_csv()->append(sample);
  }
  return view;
}

}  // namespace

absl::StatusOr<v1::MatchView> LoadMatchView(const Path& directory, int after_round) {
  HANNAN_ASSIGN_OR_RETURN(const v1::Summary summary, LoadSummary(directory));
  return CreateMatchView(directory, summary, after_round, false);
}

absl::Status WriteMatchReport(const Path& directory, const v1::Summary& summary) {
  v1::Report report;
  HANNAN_ASSIGN_OR_RETURN(*report.add_matches(), CreateMatchView(directory, summary, 0, true));
  AddTranscriptExcerpt(directory, *report.mutable_matches(0));
  return ReplaceFile(directory / "report.html", RenderReportPage(ToJson(report, false)));
}

absl::Status WriteComparisonReport(const std::vector<Path>& directories, const Path& output_path) {
  v1::Report report;
  for (const Path& directory : directories) {
    HANNAN_ASSIGN_OR_RETURN(const v1::Summary summary, LoadSummary(directory));
    HANNAN_ASSIGN_OR_RETURN(*report.add_matches(), CreateMatchView(directory, summary, 0, true));
    AddTranscriptExcerpt(directory, *report.mutable_matches()->rbegin());
  }
  return ReplaceFile(output_path, RenderReportPage(ToJson(report, false)));
}

}  // namespace hannan
