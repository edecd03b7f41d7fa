#include "server/studies/tournament/grading.h"

#include <cmath>
#include <map>

#include "absl/strings/str_format.h"
#include "common/status.h"
#include "common/text.h"
#include "server/engine/model/tabulation.h"

namespace hannan {
namespace {

// Returns the minimum and maximum payoff over all seats, or nullopt without a payoff table.
std::optional<std::pair<double, double>> FindPayoffRange(const Plan& plan) {
  const auto table = GetPayoffTable(plan.game());
  if (table == nullptr) return std::nullopt;
  std::pair<double, double> range(INFINITY, -INFINITY);
  for (int seat = 0; seat < plan.seat_count(); ++seat) {
    range.first = std::min<double>(range.first, std::ranges::min(table->rows(seat)));
    range.second = std::max<double>(range.second, std::ranges::max(table->rows(seat)));
  }
  return range;
}

}  // namespace

absl::StatusOr<std::vector<Grading>> ReadGradings(const v1::Tournament& rules,
                                                  const std::vector<PlanPtr>& games) {
  if (!rules.weights().empty() && rules.weights_size() != std::ssize(games)) {
    return PrependField("weights",
                        Invalid("has ", FormatCount(rules.weights_size(), "value"), ", expected ",
                                games.size(), " (one number for each game)"));
  }
  std::vector<Grading> gradings(games.size());
  for (int g = 0; g < rules.weights_size(); ++g) {
    HANNAN_RETURN_IF_ERROR(
        CheckRange(MakeElementPath("weights", g), rules.weights(g), 1e-12, 1e12));
    gradings[g].weight = rules.weights(g);
  }
  for (int g = 0; rules.rescale() && g < std::ssize(games); ++g) {
    const auto range = FindPayoffRange(*games[g]);
    if (!range) {
      return PrependField("rescale",
                          Invalid("needs payoff tables, and ", MakeElementPath("games", g),
                                  " has none; use `weights`"));
    }
    gradings[g].offset = range->first;
    if (range->second > range->first) gradings[g].scale = range->second - range->first;
  }
  return gradings;
}

std::string FormatPayoffScaleWarning(const v1::Tournament& rules,
                                     const std::vector<PlanPtr>& games) {
  if (games.size() < 2 || rules.rescale() || !rules.weights().empty()) return "";
  std::map<double, int> widths;
  for (int g = 0; g < std::ssize(games); ++g) {
    const auto range = FindPayoffRange(*games[g]);
    if (!range) {
      return absl::StrCat(MakeElementPath("games", g),
                          " has no payoff table, so its scale is not known. The game with the "
                          "largest payoffs will count most; set `weights`");
    }
    if (range->second > range->first) widths.emplace(range->second - range->first, g);
  }
  if (widths.empty() || widths.rbegin()->first < 10 * widths.begin()->first) return "";
  return absl::StrFormat(
      "Payoffs span %g in games[%d] but %g in games[%d], so the former will decide the ranks; set "
      "`rescale: true` or `weights`",
      widths.rbegin()->first, widths.rbegin()->second, widths.begin()->first,
      widths.begin()->second);
}

}  // namespace hannan
