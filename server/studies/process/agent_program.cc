#include "server/studies/process/agent_program.h"

namespace hannan {

std::vector<std::string> GetLauncherArguments(v1::Protocol protocol) {
  if (protocol != v1::PROTOCOL_JSONL) return {};
  return {GetExecutablePath(), "agent", "--quiet", "--jsonl", "--"};
}

std::vector<std::string> BuildAgentCommand(const AgentProgram& program) {
  std::vector<std::string> command = GetLauncherArguments(program.protocol);
  command.append_range(program.command);
  return command;
}

}  // namespace hannan
