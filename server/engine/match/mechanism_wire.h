#pragma once

#include "server/engine/match/round_driver.h"

// The messages between the server and a mechanism process, as play.proto defines them.
namespace hannan {

v1::Setup MakeWireSetup(const Plan& plan);

// These concern the input that the driver awaits from the mechanism: the outputs of a round, or the
// first contexts, which are round 0 on the wire.

void WriteQuery(const RoundDriver& driver, v1::Query& out);

// Fills in driver.mechanism_outputs(). Returns InvalidArgumentError if `payoffs` is invalid.
absl::Status ReadPayoffs(const v1::Payoffs& payoffs, RoundDriver& driver);
// Validates driver.mechanism_outputs() if it was filled another way, and sets the context levels.
absl::Status ValidateMechanismOutputs(RoundDriver& driver);

void WritePayoffs(const RoundDriver& driver, v1::Payoffs& out);

}  // namespace hannan
