#pragma once

#include <memory>

#include "common/player.h"

namespace hannan {

// Wraps a learner that has played `earlier_round_count` rounds, so that its schedules continue from
// there. If `frozen`, it stops learning, and plays its policy or reported strategy.
std::unique_ptr<Actor> ApplyWarmStart(std::unique_ptr<Player> learner, const Seat& seat,
                                      int earlier_round_count, bool frozen);

}  // namespace hannan
