#pragma once

#include <string>

#include "hannan/v1/library.pb.h"
#include "server/engine/plan/plan.h"

namespace hannan {

// Creates the plan for hannan_open's arguments. The caller's seats become `external`. If the caller
// plays any seat or the mechanism, all other seats are hosted.
absl::StatusOr<PlanPtr> CreateLibraryPlan(const std::string& spec,
                                          const v1::LibraryOptions& options);

v1::MatchDescription DescribeMatch(const Plan& plan);

}  // namespace hannan
