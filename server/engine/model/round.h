#pragma once

#include <memory>
#include <vector>

#include "common/action_set.h"
#include "common/batch.h"
#include "common/context.h"
#include "common/player.h"

namespace hannan {

// One seat's noise-free result in one round.
struct Outcome {
  Batch payoff;  // One row.
  Batch vector;  // The payoff of each action, or the payoff's gradient.
  // The best-response gain, and the regret so far. Only a mechanism that searches for them supplies
  // them; they are NaN in rounds without a search.
  Batch gain, regret;
};

// What determines the payoffs of one round in a batch of replicas. Each vector has an entry for
// each seat, or is empty. A seat's batches have a column, called a lane, for each of its players
// and replicas: member m of a group in replica r has lane m * replica count + r.
struct RoundInputs {
  const Actions& GetIntendedActions(int player) const {
    return (intended_actions.empty() ? actions : intended_actions)[player];
  }

  int number = 0;
  std::vector<Context> contexts;          // Empty unless some player has a context.
  std::vector<Actions> intended_actions;  // As chosen. Empty without `action_error`.
  std::vector<Actions> actions;           // As executed.
};

// What the game computes from RoundInputs.
struct RoundOutputs {
  std::vector<Outcome> outcomes;
  IndexBatch state;  // In a game with states, the one that each replica was in.
  std::vector<Context> next_contexts;
  // In a population: for each seat, the actions of every role in its players' matches.
  std::vector<std::vector<Actions>> match_profiles;
};

// Read access to the state of a seat's learner. It is empty if the seat plays in another process.
struct LearnerView {
  // `lanes` must be in ascending order.
  SavedState Save(ReplicaIndices lanes) const {
    for (Index& lane : lanes) lane += first_lane;
    return state ? state->Save(lanes) : SavedState();
  }

  std::shared_ptr<const State> state;
  Index first_lane = 0;  // The column of `state` that holds the seat's first replica.
  // As in LearnerCapabilities. The learner counts `earlier_round_count` rounds before this match.
  const IndexBatch* policy_change_rounds = nullptr;
  int earlier_round_count = 0;
};

// A round that has been played, as metrics and observers see it.
struct Round : RoundInputs, RoundOutputs {
  Index replica_count() const { return state.replicas(); }
  // Whether replica r has been stable for exactly `stable_for` rounds. False if that is 0.
  bool HasConverged(int stable_for, Index r) const {
    return stable_for > 0 && number > 0 && number - changed_at[r] == stable_for;
  }

  // With `stop`: the last round in which some seat's policy or action changed. While a round is
  // being added to the metrics, this does not yet include it.
  IndexBatch changed_at;
  // The replicas that had not stopped before this round. Results ignore the others.
  ReplicaIndices playing;
  std::span<const LearnerView> learners;
};

}  // namespace hannan
