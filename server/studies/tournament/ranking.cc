#include "server/studies/tournament/ranking.h"

#include <algorithm>
#include <cmath>

namespace hannan {
namespace {

// Payoffs this close, relative to their largest term, differ only by rounding.
constexpr double kTieTolerance = 1e-10;

// Welch's test of every pair of rows, with Bonferroni's correction for the number of pairs.
void AssignRankRanges(std::vector<LeaderboardRow>& rows) {
  const double tested_count =
      std::max(2.0, static_cast<double>(std::ranges::count_if(rows, [](const LeaderboardRow& row) {
                 return row.tier == LeaderboardRow::kPlayed && !row.failed_outright;
               })));
  const double z = GetNormalCriticalValue(0.05 / (tested_count * (tested_count - 1) / 2));
  const auto beats = [&](const LeaderboardRow& a, const LeaderboardRow& b) {
    if (a.tier != b.tier) return a.tier < b.tier;
    VarianceEstimate error = a.payoff_error;
    error.Add(b.payoff_error);
    // The errors may be negatively correlated in the matches that `a` and `b` share.
    const double inflation = 1 + 1.0 / std::max(1, std::min(a.rival_count, b.rival_count));
    return a.payoff() - b.payoff() > GetStudentCriticalValue(z, error.GetDegreesOfFreedom()) *
                                         std::sqrt(inflation * error.variance());
  };
  for (LeaderboardRow& row : rows) {
    int best = 1;
    auto worst = static_cast<int>(rows.size());
    for (const LeaderboardRow& other : rows) {
      best += beats(other, row) ? 1 : 0;
      worst -= beats(row, other) ? 1 : 0;
    }
    row.standing.set_best_rank(best);
    row.standing.set_worst_rank(worst);
  }
}

}  // namespace

void AssignRanks(std::vector<LeaderboardRow>& rows) {
  std::ranges::sort(rows, {},
                    [](const LeaderboardRow& row) { return std::pair(row.tier, -row.payoff()); });
  for (int i = 0, first = 0; i < std::ssize(rows); ++i) {
    LeaderboardRow& row = rows[i];
    const double tolerance = kTieTolerance * std::max(row.max_term, rows[first].max_term);
    if (row.tier != rows[first].tier || rows[first].payoff() - row.payoff() > tolerance) first = i;
    row.standing.set_rank(first + 1);
    if (row.standing.has_payoff()) row.standing.mutable_payoff()->set_mean(rows[first].payoff());
  }
  std::ranges::sort(rows, {}, [](const LeaderboardRow& row) {
    return std::pair(row.standing.rank(), row.entrant);
  });
  AssignRankRanges(rows);
}

}  // namespace hannan
