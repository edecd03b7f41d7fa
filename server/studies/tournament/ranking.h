#pragma once

#include <vector>

#include "hannan/v1/tournament.pb.h"
#include "server/studies/tournament/variance.h"

namespace hannan {

struct LeaderboardRow {
  enum Tier : std::uint8_t { kPlayed, kPending, kAbsent };
  int entrant;
  Tier tier;
  double max_term;  // The largest absolute value among the terms of its payoff.
  int rival_count;  // Distinct rivals in the matches that count for it.
  bool failed_outright;
  VarianceEstimate payoff_error;
  v1::Leaderboard::Standing standing;
  double payoff() const { return standing.payoff().mean(); }
};

// Sorts the rows and sets their ranks and rank ranges. Rows that tie get one rank and one payoff,
// and keep the roster's order.
void AssignRanks(std::vector<LeaderboardRow>& rows);

}  // namespace hannan
