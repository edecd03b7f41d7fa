#pragma once

#include "server/engine/match/round_driver.h"

namespace hannan {

// Writes, as the seat's next actions, what the spec's `on_fault` plays in place of a missing seat.
void WriteSubstituteActions(const Plan& plan, int seat, RoundDriver& driver);

}  // namespace hannan
