#include "server/studies/tournament/entrant_supervisor.h"

#include "server/studies/process/agent_program.h"
#include "server/studies/tournament/submissions.h"

namespace hannan {
namespace {

constexpr int kMaxFailedStarts = 3;
constexpr double kExitGraceSeconds = 1;
constexpr double kLimitCheckIntervalSeconds = 0.25;

}  // namespace

EntrantSupervisor::EntrantSupervisor(const TournamentSchedule& schedule,
                                     const AccessControl& access, std::string server_address,
                                     std::string server_url, Path log_directory,
                                     const Executor& clock, Sandbox* sandbox,
                                     FailureLog& failure_log, double start_timeout_seconds)
    : schedule_(schedule),
      access_(access),
      server_address_(std::move(server_address)),
      server_url_(std::move(server_url)),
      log_directory_(std::move(log_directory)),
      clock_(clock),
      sandbox_(sandbox),
      failure_log_(failure_log),
      start_timeout_seconds_(start_timeout_seconds) {
  for (int e = 0; e < std::ssize(schedule.entrants()); ++e) {
    if (!schedule.entrants()[e].command.empty()) processes_.push_back({.entrant = e});
  }
}

void EntrantSupervisor::Tick(TournamentRunner& runner) {
  EnforceLimits();
  const TimePoint now = clock_.Now();
  for (Process& process : processes_) {
    const TournamentRunner::EntrantStatus status = runner.GetEntrantStatus(process.entrant);
    const bool has_completed_match =
        std::exchange(process.completed_count, status.completed_count) < status.completed_count;
    if (std::exchange(process.ended_count, status.ended_count) < status.ended_count) {
      process.failed_start_count = 0;
      process.has_forfeited = !has_completed_match;
    }
    if (status.is_connected) {
      process.has_connected = true;
      process.has_forfeited = false;
      process.last_seen_at = now;
      continue;
    }
    CheckForExit(process);
    if (!status.is_needed) continue;
    double timeout_seconds = process.has_forfeited ? kExitGraceSeconds : kReconnectTimeoutSeconds;
    if (!process.has_connected) timeout_seconds = start_timeout_seconds_;
    if (process.child && SecondsBetween(process.last_seen_at, now) <= timeout_seconds) continue;
    if (process.child && !process.has_connected) {
      failure_log_.RecordFailure(
          process.entrant,
          absl::StrCat("time-out: it did not connect within ", start_timeout_seconds_, " s"));
    }
    process.child.reset();
    if (process.failed_start_count < kMaxFailedStarts) {
      const absl::Status start = Start(process);
      if (!start.ok()) failure_log_.RecordFailure(process.entrant, std::string(start.message()));
    } else if (!status.is_playing) {
      failure_log_.RecordFailure(process.entrant, "exit: it ended without playing a match");
      runner.MarkAbandoned(process.entrant);
    }
  }
}

void EntrantSupervisor::CollectExitReasons() {
  const TimePoint start_time = clock_.Now();
  for (Process& process : processes_) {
    CheckForExit(process);
    while (process.child && failure_log_.IsAwaitingDiagnosis(process.entrant) &&
           SecondsBetween(start_time, clock_.Now()) < kExitGraceSeconds) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      CheckForExit(process);
    }
  }
}

void EntrantSupervisor::CheckForExit(Process& process) {
  const auto exit_description = process.child ? process.child->GetExitDescription() : std::nullopt;
  if (!exit_description) return;
  process.child.reset();
  if (*exit_description == kSuccessfulExit) return;
  failure_log_.RecordFailure(process.entrant,
                             DiagnoseExit(*exit_description, process.output->TakeTail()));
}

void EntrantSupervisor::EnforceLimits() {
  if (sandbox_ == nullptr ||
      SecondsBetween(limits_checked_at_, clock_.Now()) < kLimitCheckIntervalSeconds) {
    return;
  }
  limits_checked_at_ = clock_.Now();
  std::map<pid_t, ProcessTree> trees = ListProcessTrees();
  for (Process& process : processes_) {
    if (!process.child) continue;
    if (const auto exceeded_limit = sandbox_->FindExceededLimit(trees[process.child->pid()])) {
      failure_log_.RecordFailure(process.entrant, *exceeded_limit);
      process.child.reset();
    }
  }
}

absl::Status EntrantSupervisor::Start(Process& process) {
  const Entrant& entrant = schedule_.entrants()[process.entrant];
  ++process.failed_start_count;
  process.has_connected = false;
  process.last_seen_at = clock_.Now();
  if (!process.output) {
    HANNAN_RETURN_IF_ERROR(MakeDirectories(log_directory_));
    HANNAN_ASSIGN_OR_RETURN(
        process.output, OutputCapture::Open(log_directory_ /
                                            absl::StrCat(process.entrant, "-",
                                                         SanitizeMatchName(entrant.name), ".log")));
  }
  process.output->TakeTail();
  auto environment =
      BuildAgentEnvironment(server_address_, GetEntrantToken(access_, entrant), server_url_);
  // An SDK cannot tell that any other address is this machine's, and would use the HTTP proxy.
  if (!server_address_.starts_with("unix") && !IsLoopback(server_address_)) {
    environment["no_grpc_proxy"] = server_address_;
  }
  const Path log_path = process.output->pipe_path();
  HANNAN_ASSIGN_OR_RETURN(
      process.child,
      sandbox_ == nullptr
          ? ChildProcess::Start(BuildAgentCommand({entrant.command, entrant.protocol}),
                                entrant.directory, environment, log_path)
          : sandbox_->Start(entrant.command, NormalizePath(entrant.directory),
                            FindSubmissionPaths(schedule_, entrant, sandbox_->hidden_directories()),
                            environment, log_path, GetLauncherArguments(entrant.protocol)));
  return absl::OkStatus();
}

}  // namespace hannan
