#pragma once

#include "absl/status/status.h"
#include "hannan/v1/spec.pb.h"
#include "server/engine/model/game.h"

namespace hannan {

// What a metric group requires.
struct MetricRequirements {
  // Of the game.
  bool regret = false;
  bool best_responses = false;  // In every round.
  bool no_contexts = false;
  bool finite_actions = false;  // Or the mixed extension of such a game.
  bool payoff_table = false;
  bool rivals = false;
  // Of each round: every payoff vector, even if no seat gets it as feedback.
  bool vectors = false;
  // Of the players.
  bool reports = false;
  bool policies = false;  // Every seat must have a hosted learner with a policy.
};

MetricRequirements GetRequirements(v1::MetricGroup group);

// Returns InvalidArgumentError with the first requirement that the game does not meet.
absl::Status CheckRequirements(const MetricRequirements& required, const Game& game,
                               bool is_mixed_extension);

}  // namespace hannan
