#pragma once

#include "hannan/v1/control.pb.h"
#include "server/studies/check/check_cases.h"
#include "server/studies/process/agent_program.h"

namespace hannan {

using OnCasePassed = std::function<void(const CheckCase&, const v1::Summary&)>;

// Starts the agent `program` once, and plays the cases in order with it as a tournament entrant.
// Returns an error at its first fault. The agent has `timeout_seconds` to join and to exit.
absl::Status RunCheckCases(const std::vector<CheckCase>& cases, const AgentProgram& program,
                           double timeout_seconds, const OnCasePassed& on_pass);

}  // namespace hannan
