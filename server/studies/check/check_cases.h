#pragma once

#include "server/engine/plan/plan.h"

namespace hannan {

// A match of the user's own game, in which the checked agent has the only seat that is not hosted.
struct CheckCase {
  std::string name;
  PlanPtr plan;
  int seat;
};

// Returns a case for each seat of each game against each baseline, or against the default learner
// if there are no baselines. Reads neither the roster nor the submissions.
absl::StatusOr<std::vector<CheckCase>> CreateTournamentCases(const Path& file,
                                                             const LearnerFactory& learners);

// Returns a case for each seat against the spec's learners, where the default learner replaces any
// other agent. The round deadline is `timeout_seconds` unless the spec sets one.
absl::StatusOr<std::vector<CheckCase>> CreateSpecCases(const Path& file,
                                                       const LearnerFactory& learners,
                                                       double timeout_seconds);

}  // namespace hannan
