#pragma once

#include <vector>

#include "common/random.h"
#include "server/engine/plan/plan.h"

namespace hannan {

// Implements a spec's `action_error`.
class ActionErrorModel {
 public:
  ActionErrorModel(const Plan& plan, ReplicaRange replicas);

  // Copies inputs.actions to inputs.intended_actions, and then replaces some finite actions.
  void Apply(int round, RoundInputs& inputs);

 private:
  const Plan& plan_;
  std::vector<UniformStream> draws_;
};

}  // namespace hannan
