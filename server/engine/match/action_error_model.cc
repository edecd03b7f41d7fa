#include "server/engine/match/action_error_model.h"

namespace hannan {

ActionErrorModel::ActionErrorModel(const Plan& plan, ReplicaRange replicas) : plan_(plan) {
  for (int i = 0; i < plan.seat_count(); ++i) {
    draws_.emplace_back(plan.GetNoiseKeys(plan.GetAllMembers(i)), Purpose::kActionError, 2,
                        ReplicaRange{replicas.first, replicas.count * plan.member_count(i)});
  }
}

void ActionErrorModel::Apply(int round, RoundInputs& inputs) {
  inputs.intended_actions = inputs.actions;
  const double probability = plan_.spec().action_error();
  for (int i = 0; i < plan_.seat_count(); ++i) {
    const Index count = plan_.game().role(i).actions.size;
    IndexBatch& executed = inputs.actions[i].indices;
    const double* uniform = draws_[i].At(round);
    for (Index r = 0; r < executed.size(); ++r) {
      if (uniform[r] >= probability) continue;
      const auto skipped =
          static_cast<Index>(uniform[executed.size() + r] * static_cast<double>(count - 1));
      executed[r] = static_cast<std::int32_t>((executed[r] + 1 + skipped) % count);
    }
  }
}

}  // namespace hannan
