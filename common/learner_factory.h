#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "common/player.h"
#include "hannan/v1/learner.pb.h"

namespace hannan {

// The only information about payoffs that a learner may use, to choose its initial state.
struct PayoffSummary {
  std::vector<double> means;  // Each action's payoff against uniform play, over all states.
  double max;
};

// Creates built-in learners for the server code, which does not link them. The program that links
// both passes in GetBuiltInLearnerFactory().
struct LearnerFactory {
  struct Defaults {
    bool robust_learners = true;  // False for the default learners of spec version 1.
    // Fails if the game has no payoff table.
    std::function<absl::StatusOr<PayoffSummary>()> summarize_payoffs;
  };

  // Fills in the parts of `learner` that depend on Defaults: the rule, if it is unset, and initial
  // values. `make` then needs only the result and the seat.
  absl::Status (*resolve)(v1::Learner& learner, const Seat&, const Defaults&) = nullptr;
  absl::StatusOr<std::unique_ptr<Player>> (*make)(const v1::Learner&, const Seat&) = nullptr;
};

}  // namespace hannan
