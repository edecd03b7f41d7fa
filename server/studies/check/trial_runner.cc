#include "server/studies/check/trial_runner.h"

#include "common/limits.h"
#include "common/status.h"
#include "server/engine/base/secrets.h"
#include "server/service/host/service_host.h"

namespace hannan {

absl::StatusOr<TrialResult> RunTrial(const Trial& trial, const AgentProgram& program,
                                     double timeout_seconds) {
  const std::string token = GenerateToken();
  std::optional<ConformanceChecker> checker;  // The host calls it until it is destroyed.
  ServiceHost::Options options{.http_leaves_on_error = true};
  options.server = {
      .listen = "127.0.0.1:0",
      .max_message_bytes = limits::kMaxMessageBytes,
      .admit = [&](const v1::Join& join, SeatLink& link) { return checker->Join(join, link); }};
  if (program.uses_http()) options.http = {.listen = "127.0.0.1:0"};
  HANNAN_ASSIGN_OR_RETURN(const auto host,
                          ServiceHost::Start(std::move(options), AccessControl(GenerateToken())));
  checker.emplace(trial, token, timeout_seconds, host->executor());
  HANNAN_ASSIGN_OR_RETURN(
      const auto agent,
      ChildProcess::Start(BuildAgentCommand(program), {},
                          BuildAgentEnvironment(host->address(), token, host->url())));
  host->Run(
      [&] {
        checker->Tick(agent->GetExitDescription());
        return absl::OkStatus();
      },
      [&] { return !checker->verdict(); });
  HANNAN_RETURN_IF_ERROR(CheckSignals());
  return TrialResult{*checker->verdict(), checker->score()};
}

}  // namespace hannan
