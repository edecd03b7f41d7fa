#pragma once

#include "server/store/ledger/scheduler.h"
#include "server/studies/tournament/tournament_schedule.h"

namespace hannan {

// Scores and ranks the entrants by the rules in docs/tournaments.md. `records` has the finished
// matches. Standing.state is left empty.
v1::Leaderboard ComputeStandings(const TournamentSchedule& schedule, const JobRecords& records);

std::string FormatStandingsCsv(const v1::Leaderboard& leaderboard);
// Returns the standings with each game's score and the roster's columns, which are private.
std::string FormatGradesCsv(const TournamentSchedule& schedule, const v1::Leaderboard& leaderboard);
std::string FormatHeadToHeadCsv(const v1::Leaderboard& leaderboard);

}  // namespace hannan
