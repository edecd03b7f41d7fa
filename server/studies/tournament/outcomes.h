#pragma once

#include "server/store/ledger/scheduler.h"
#include "server/studies/tournament/tournament_schedule.h"
#include "server/studies/tournament/variance.h"

// Which results count for whom, under the rules for forfeits in docs/tournaments.md.
namespace hannan {

// The result of one match for the entrant that was scheduled for one seat. The errors come from the
// spread over the replicas, so their variance is NaN with one replica.
struct SeatOutcome {
  int job, game, seat, entrant;
  std::vector<int> rivals;  // As seated, with any stand-ins.
  bool forfeited;
  bool has_failed_entrant;             // An entrant of the match has failed outright.
  MeanEstimate payoff;                 // After a forfeit, the worst payoff for the other rounds.
  std::optional<MeanEstimate> earned;  // The mean over the rounds that count, if any.
  std::optional<MeanEstimate> regret;  // Only in a match without a forfeit.
};

struct EntrantRecord {
  bool played = false;           // A round has counted for it.
  bool failed_outright = false;  // It has a forfeit, and has played no match to its end.
  // Whether the others' scores are means over results against it: it has played or is yet to, and
  // has not failed outright.
  bool is_rival = false;
  int fault_count = 0;
};

struct Outcomes {
  std::vector<SeatOutcome> seats;  // Those of one match are adjacent.
  std::vector<EntrantRecord> entrants;
};

// `records` has the finished matches.
Outcomes CollectOutcomes(const TournamentSchedule& schedule, const JobRecords& records);

}  // namespace hannan
