#pragma once

#include <vector>

#include "hannan/v1/results.pb.h"
#include "server/engine/plan/plan.h"

namespace hannan {

// Checks which theorems apply to the plan's learners: Hedge's from "Hedging under uncertainty", and
// mirror descent's from "Bandit learning in concave N-person games". Every allowed kind of noise
// has the zero mean and finite variance that they require.
std::vector<v1::Theorem> CheckTheorems(const Plan& plan);

}  // namespace hannan
