#include "server/engine/match/substitute.h"

#include "common/uniform_action_sampler.h"

namespace hannan {

void WriteSubstituteActions(const Plan& plan, int seat, RoundDriver& driver) {
  Actions& actions = driver.next_actions(seat);
  if (plan.spec().deadlines().on_fault() == v1::Deadlines::POLICY_REPEAT &&
      driver.rounds_played() > 0) {
    actions = driver.round().actions[seat];
  } else {
    UniformActionSampler(plan.game().role(seat).actions,
                         plan.GetNoiseKeys(plan.GetAllMembers(seat)), Purpose::kSubstitute,
                         {0, plan.lane_count(seat)})
        .At(driver.rounds_played() + 1, actions);
  }
  actions.reported = false;
}

}  // namespace hannan
