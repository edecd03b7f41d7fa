#pragma once

#include "server/studies/check/conformance_checker.h"
#include "server/studies/process/agent_program.h"

namespace hannan {

struct TrialResult {
  ConformanceChecker::Verdict verdict;
  RegretScore score;
};

// Starts a server and the agent `program`, and plays `trial`. A rule violation is reported in the
// verdict, not as an error.
absl::StatusOr<TrialResult> RunTrial(const Trial& trial, const AgentProgram& program,
                                     double timeout_seconds);

}  // namespace hannan
