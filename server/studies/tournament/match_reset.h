#pragma once

#include "server/store/ledger/scheduler.h"
#include "server/studies/tournament/tournament_schedule.h"

namespace hannan {

// Discards every started or finished match in which one of `entrants` was scheduled or was a
// stand-in, so that a MatchQueue opened afterwards plays it again. The match directories move from
// `output_directory`/matches to a new directory `output_directory`/superseded[-N]. Returns the
// number of matches. Calling it again after a crash completes it.
absl::StatusOr<int> ResetMatches(const TournamentSchedule& schedule, const std::set<int>& entrants,
                                 const Path& output_directory, Scheduler& scheduler);

}  // namespace hannan
