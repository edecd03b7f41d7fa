#pragma once

#include "hannan/v1/results.pb.h"
#include "server/engine/plan/plan.h"

namespace hannan {

// Adds the summary's fields that need single replicas or learner states: `unsettled`, `basins` and
// the strategy maps. `values` has a row of final values for each of the plan's series.
void AddSummaryDetails(const Plan& plan, const Batch& values, const std::vector<SavedState>& states,
                       v1::Summary& summary);

}  // namespace hannan
