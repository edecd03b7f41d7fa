#pragma once

#include "server/engine/plan/plan.h"
#include "server/store/files/files.h"

namespace hannan {

// Writes the state files that `directory` lacks, by replaying its journal through new learners. A
// networked built-in learner normally saves its own file after the match. A seat gets no file if
// the new learner chooses other actions than the journal's.
absl::Status RecoverStateFiles(const Plan& plan, const Path& directory);

}  // namespace hannan
