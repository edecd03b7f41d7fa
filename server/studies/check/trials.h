#pragma once

#include <string>
#include <vector>

#include "server/engine/match/round_driver.h"
#include "server/studies/check/opponent.h"

namespace hannan {

// One short match that `hannan check` plays with an agent.
struct Trial {
  std::string name;
  Seat seat;
  OpponentKind opponent = OpponentKind::kStationary;
  double scale = 1;
  int stop_after_round = 0;        // If not 0, the server ends the match after this round.
  int last_round = 0;              // If not 0, Feedback.last completes the match in this round.
  int match_count = 0;             // If not 0, the number of matches. Each End then has `more`.
  v1::FeedbackSpec feedback_spec;  // For a seat with a max_delay.
  // Whether a message of an unknown kind precedes each feedback.
  bool sends_unknown_message = false;
};

// Returns the plan of a match between the trial's opponent and one external seat.
PlanPtr MakeTrialPlan(const Trial& trial);

// Returns the trials that test the protocol's rules.
std::vector<Trial> CreateConformanceTrials();

// Returns the trials that measure regret.
std::vector<Trial> CreateScoringTrials();

// Regret at a tenth of the horizon and at its end.
struct RegretScore {
  // Returns log10(final_regret / early_regret), where a regret below 1 counts as 1.
  double growth() const;
  // Call after each round.
  void Update(const RoundDriver& driver);

  double early_regret = 0;
  double final_regret = 0;
};

// Plays `trial` with `player` in this process.
RegretScore ComputeRegretScore(Player& player, const Trial& trial);

}  // namespace hannan
