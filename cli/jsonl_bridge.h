#pragma once

#include <string>
#include <vector>

#include "client/sdk/agent.h"

namespace hannan {

// As Play, but the agent is `command`, which speaks JSON lines on its standard input and output.
// Each lane starts one process, which plays all of the lane's matches.
absl::Status PlayJsonLines(AgentOptions options, const std::vector<std::string>& command);

}  // namespace hannan
