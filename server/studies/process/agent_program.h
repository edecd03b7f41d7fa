#pragma once

#include "hannan/v1/spec.pb.h"
#include "server/studies/process/child_process.h"

namespace hannan {

// The command that starts an agent, and how that agent reaches its server.
struct AgentProgram {
  bool uses_http() const { return protocol == v1::PROTOCOL_HTTP; }

  std::vector<std::string> command;
  v1::Protocol protocol = v1::PROTOCOL_UNSPECIFIED;
};

// Returns the arguments that go before an agent's command: those of the bridge for JSON lines, and
// none for the other protocols.
std::vector<std::string> GetLauncherArguments(v1::Protocol protocol);

// Returns the command of `program` after its launcher's arguments.
std::vector<std::string> BuildAgentCommand(const AgentProgram& program);

}  // namespace hannan
