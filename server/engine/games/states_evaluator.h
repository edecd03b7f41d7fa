#pragma once

#include <memory>
#include <vector>

#include "server/engine/model/tabulation.h"

namespace hannan {

// The validated spec of a game with `states`.
struct StateRules {
  std::vector<std::unique_ptr<const Game>> games;
  int switch_every = 0;
  // If switch_every is 0: the result of ComputeThresholds for each state's transition row.
  std::vector<std::vector<double>> thresholds;
  bool observed = false;
};

std::unique_ptr<Evaluator> NewStatesEvaluator(const Game& game, const ReplicaBlock& block,
                                              const StateRules& rules);

}  // namespace hannan
