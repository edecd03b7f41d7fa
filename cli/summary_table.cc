#include "cli/summary_table.h"

#include <cmath>
#include <map>
#include <numeric>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"
#include "cli/text_table.h"
#include "common/text.h"

namespace hannan {
namespace {

constexpr int kMaxPlayersShown = 20;
constexpr int kMaxGroupsShown = 6;
constexpr std::size_t kMaxComponentsShown = 4;

// Formats `value` to `digits` significant digits. Large values below 1e7 get no exponent.
std::string FormatSignificantDigits(double value, int digits) {
  const bool as_integer = std::abs(value) >= std::pow(10, digits) - 0.5 && std::abs(value) < 1e7;
  return as_integer ? absl::StrFormat("%.0f", value) : absl::StrFormat("%.*g", digits, value);
}

std::string FormatMeanAndSd(const v1::Statistics& statistics, int replica_count) {
  return FormatSignificantDigits(statistics.mean(), 4) +
         (replica_count == 1 ? "" : " ± " + FormatSignificantDigits(statistics.sd(), 2));
}

std::string TruncateWithEllipsis(const std::string& text, std::size_t max_bytes) {
  return text.size() <= max_bytes ? text : SanitizeText(text, max_bytes - 3) + "...";
}

// Formats the first components of a point, or the most likely actions of a mixed strategy.
std::string FormatAction(const v1::PlayerSummary& player, absl::Span<const double> point) {
  std::vector<int> order(point.size());
  std::ranges::iota(order, 0);
  if (!player.actions().empty()) {
    std::erase_if(order, [&](int k) { return point[k] < 0.005; });
    std::ranges::stable_sort(order, [&](int a, int b) { return point[a] > point[b]; });
    if (order.empty()) return "no action above 0.5%";
  }
  const bool truncated = order.size() > kMaxComponentsShown;
  order.resize(std::min(order.size(), kMaxComponentsShown));
  std::ranges::sort(order);
  std::vector<std::string> parts;
  for (const int k : order) {
    parts.push_back(player.actions().empty()
                        ? absl::StrFormat("%.4g", point[k])
                        : absl::StrFormat("%s: %.0f%%", TruncateWithEllipsis(player.actions(k), 24),
                                          100 * point[k]));
  }
  if (truncated) parts.emplace_back("...");
  return absl::StrJoin(parts, ", ");
}

// Returns a table of how payoff and regret vary within each group. It is empty if there are none.
std::string FormatGroupQuantiles(const v1::Summary& summary) {
  std::vector<std::vector<std::string>> rows = {
      {"seat", "across its players", "5%", "median", "95%"}};
  for (int i = 0; i < std::min(summary.players_size(), kMaxGroupsShown); ++i) {
    const auto& metrics = summary.players(i).metrics();
    for (const std::string name : {"payoff", "regret", "regret_bound"}) {
      if (!metrics.contains(name + "_q50")) continue;
      auto& row = rows.emplace_back(std::vector{std::to_string(i), name});
      for (const char* suffix : {"_q05", "_q50", "_q95"}) {
        row.push_back(FormatSignificantDigits(metrics.at(name + suffix).mean(), 4));
      }
    }
  }
  return rows.size() == 1 ? "" : "\n" + FormatTable(rows, "  ");
}

}  // namespace

std::string FormatSummaryTable(const v1::Summary& summary) {
  std::string text = absl::StrFormat(
      "%s: %s x %s in %.2f s, seed %u\n", SanitizeText(summary.game(), 100),
      FormatCount(summary.rounds_played(), "round"), FormatCount(summary.replicas(), "replica"),
      summary.play_seconds(), summary.seed());
  if (summary.rounds_played() == 0) return text;

  const v1::PlayerSummary& first = summary.players(0);
  std::vector<std::string> columns;
  for (const char* name :
       {"payoff", "regret", "regret_bound", "dynamic_regret", "bid_error", "spending"}) {
    if (first.metrics().contains(name)) columns.emplace_back(name);
  }
  std::vector<std::vector<std::string>> rows = {{"seat", "player", "agent"}};
  rows[0].insert(rows[0].end(), columns.begin(), columns.end());
  rows[0].insert(rows[0].end(), {"last action", first.equilibrium().empty() ? "" : "equilibrium"});
  for (int i = 0; i < std::min(summary.players_size(), kMaxPlayersShown); ++i) {
    const v1::PlayerSummary& player = summary.players(i);
    auto& row = rows.emplace_back(std::vector{
        std::to_string(i), SanitizeText(player.name(), player.has_group_size() ? 32 : 20),
        SanitizeText(player.agent(), 24)});
    for (const std::string& name : columns) {
      row.push_back(player.metrics().contains(name)
                        ? FormatMeanAndSd(player.metrics().at(name), summary.replicas())
                        : "");
    }
    row.push_back(FormatAction(player, player.last_action()));
    if (!player.equilibrium().empty()) row.push_back(FormatAction(player, player.equilibrium()));
  }
  text += "\n" + FormatTable(rows, "  ");
  if (summary.players_size() > kMaxPlayersShown) {
    absl::StrAppendFormat(&text, "  ... and %d more in summary.json\n",
                          summary.players_size() - kMaxPlayersShown);
  }
  text += FormatGroupQuantiles(summary);
  rows.clear();
  for (const auto& [name, statistics] : summary.metrics()) {
    if (name.contains('[')) continue;
    rows.push_back({name, FormatMeanAndSd(statistics, summary.replicas())});
  }
  std::ranges::sort(rows);
  text += "\n" + FormatTable(rows, "  ");
  for (int i = 0; i < summary.players_size(); ++i) {
    const auto& incidents = summary.players(i).incidents();
    if (incidents.empty()) continue;
    const std::map<std::string, int> sorted(incidents.begin(), incidents.end());
    absl::StrAppendFormat(&text, "  seat %d: %s\n", i,
                          absl::StrJoin(sorted, ", ", absl::PairFormatter(" x ")));
  }
  if (summary.unsettled() > 0) {
    absl::StrAppend(
        &text, "  ", summary.unsettled(), " of ", summary.replicas(),
        " replicas NEVER SETTLED, and are measured while still learning; raise `rounds`\n");
  }
  if (!summary.numerical().empty()) {
    absl::StrAppend(&text, "  (found numerically: ", absl::StrJoin(summary.numerical(), ", "),
                    ")\n");
  }
  if (summary.replicas() > 1) text += "  (means over replicas ± standard deviations)\n";
  return text;
}

}  // namespace hannan
