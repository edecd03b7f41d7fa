#pragma once

#include "server/studies/process/output_capture.h"
#include "server/studies/process/sandbox.h"
#include "server/studies/tournament/failure_log.h"
#include "server/studies/tournament/tournament_runner.h"

namespace hannan {

// Keeps the entrants' commands running while they may be needed. A command that exits or fails to
// connect in time is restarted, until three consecutive starts reach no match. Output goes to files
// in `log_directory`. With a null `sandbox`, commands run with this process's privileges.
class EntrantSupervisor {
 public:
  EntrantSupervisor(const TournamentSchedule& schedule, const AccessControl& access,
                    std::string server_address, std::string server_url, Path log_directory,
                    const Executor& clock, Sandbox* sandbox, FailureLog& failure_log,
                    double start_timeout_seconds);

  void Tick(TournamentRunner& runner);
  // Waits briefly for commands that disconnected from their last match to exit, and records why.
  void CollectExitReasons();

 private:
  struct Process {
    int entrant;
    std::unique_ptr<OutputCapture> output;
    std::unique_ptr<ChildProcess> child;
    int failed_start_count = 0;
    int completed_count = 0;
    int ended_count = 0;
    bool has_forfeited = false;  // Cleared when it connects.
    bool has_connected = false;  // Since its last start.
    TimePoint last_seen_at;
  };
  absl::Status Start(Process& process);
  void CheckForExit(Process& process);
  void EnforceLimits();

  const TournamentSchedule& schedule_;
  const AccessControl& access_;
  std::string server_address_;
  std::string server_url_;
  Path log_directory_;
  const Executor& clock_;
  Sandbox* sandbox_;
  FailureLog& failure_log_;
  double start_timeout_seconds_;
  TimePoint limits_checked_at_;
  std::vector<Process> processes_;
};

}  // namespace hannan
