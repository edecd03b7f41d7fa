#include <cmath>

#include "absl/strings/str_split.h"
#include "common/text.h"
#include "server/engine/formats/csv.h"
#include "server/studies/tournament/standings.h"

namespace hannan {
namespace {

// Returns "mean,low,high,". Unknown values are empty.
std::string FormatEstimateCells(bool is_known, const v1::Leaderboard::Estimate& e) {
  if (!is_known) return ",,,";
  return FormatDouble(e.mean()) + (e.has_margin()
                                       ? absl::StrCat(",", FormatDouble(e.mean() - e.margin()), ",",
                                                      FormatDouble(e.mean() + e.margin()), ",")
                                       : ",,,");
}

}  // namespace

std::string FormatStandingsCsv(const v1::Leaderboard& leaderboard) {
  std::string text =
      "rank,entrant,baseline,payoff,payoff_low,payoff_high,regret,regret_low,regret_high,matches,"
      "forfeits,faults,best_rank,worst_rank\n";
  for (const v1::Leaderboard::Standing& s : leaderboard.standings()) {
    absl::StrAppend(&text, s.rank(), ",", EscapeCsvCell(s.name()), s.baseline() ? ",yes," : ",no,",
                    FormatEstimateCells(s.has_payoff(), s.payoff()),
                    FormatEstimateCells(s.has_regret(), s.regret()), s.matches(), ",", s.forfeits(),
                    ",", s.faults(), ",", s.best_rank(), ",", s.worst_rank(), "\n");
  }
  return text;
}

std::string FormatGradesCsv(const TournamentSchedule& schedule,
                            const v1::Leaderboard& leaderboard) {
  std::string text = "entrant,rank,best_rank,worst_rank,payoff,payoff_low,payoff_high,forfeits";
  for (int g = 0; g < leaderboard.games_size(); ++g) absl::StrAppend(&text, ",game_", g);
  std::set<std::string> headings = absl::StrSplit(text, ',');
  const auto& columns = std::ranges::max_element(schedule.entrants(), {}, [](const Entrant& e) {
                          return e.roster_cells.size();
                        })->roster_cells;
  for (const auto& column : columns) {
    std::string heading = column.first;
    while (!headings.insert(heading).second) heading.insert(0, "roster_");
    absl::StrAppend(&text, ",", EscapeCsvCell(heading));
  }
  for (const v1::Leaderboard::Standing& s : leaderboard.standings()) {
    if (s.baseline()) continue;
    absl::StrAppend(&text, "\n", EscapeCsvCell(s.name()), ",", s.rank(), ",", s.best_rank(), ",",
                    s.worst_rank(), ",", FormatEstimateCells(s.has_payoff(), s.payoff()),
                    s.forfeits());
    for (int g = 0; g < leaderboard.games_size(); ++g) {
      absl::StrAppend(&text, ",",
                      g < s.games_size() && !std::isnan(s.games(g).mean())
                          ? FormatDouble(s.games(g).mean())
                          : "");
    }
    const auto& roster_cells =
        std::ranges::find(schedule.entrants(), s.name(), &Entrant::name)->roster_cells;
    for (std::size_t c = 0; c < columns.size(); ++c) {
      absl::StrAppend(&text, ",",
                      c < roster_cells.size() ? EscapeCsvCell(roster_cells[c].second) : "");
    }
  }
  return text + "\n";
}

std::string FormatHeadToHeadCsv(const v1::Leaderboard& leaderboard) {
  std::string text =
      "game,title,entrant,opponent,matches,payoff,opponent_payoff,seat,opponent_seat\n";
  for (const v1::Leaderboard::HeadToHead& h : leaderboard.head_to_head()) {
    absl::StrAppend(&text, h.game(), ",", EscapeCsvCell(leaderboard.games(h.game())), ",",
                    EscapeCsvCell(h.entrant()), ",", EscapeCsvCell(h.opponent()), ",", h.matches(),
                    ",", FormatDouble(h.payoff()), ",", FormatDouble(h.opponent_payoff()), ",",
                    h.seat(), ",", h.opponent_seat(), "\n");
  }
  return text;
}

}  // namespace hannan
