#pragma once

#include <map>
#include <mutex>

#include "hannan/v1/control.pb.h"
#include "server/studies/tournament/tournament_schedule.h"

namespace hannan {

// Records the reason for each entrant's first failure, prints it, and stores it in a CSV file.
// Thread-safe.
class FailureLog {
 public:
  // Loads the reasons that an earlier start stored in `file`, if any.
  FailureLog(const TournamentSchedule& schedule, Path file);

  void RecordFailure(int entrant, const std::string& reason);
  // Forgets the failure of an earlier version of the entrant's submission.
  void Clear(int entrant);
  void OnIncident(int entrant, const v1::LogEntry& entry);
  // Whether `entrant` has disconnected from a match and has no final reason, which the exit of its
  // process may still supply.
  bool IsAwaitingDiagnosis(int entrant) const;

  // Sets Standing.failed for all entrants, and Standing.failure for those whose names
  // `is_reason_visible` accepts.
  void AnnotateLeaderboard(v1::Leaderboard& leaderboard,
                           const std::function<bool(const std::string&)>& is_reason_visible) const;
  // Replaces the file with the reasons in `leaderboard`.
  absl::Status Save(const v1::Leaderboard& leaderboard) const;

 private:
  struct Failure {
    std::string reason;
    bool is_final = false;         // If false, RecordFailure replaces `reason`.
    bool is_disconnected = false;  // It has left a match and not joined since.
    std::map<std::string, std::string> disconnect_reasons;  // By match name.
  };

  const TournamentSchedule& schedule_;
  Path file_;
  mutable std::mutex mutex_;
  std::map<std::string, Failure> failures_;  // By name.
};

// Returns a reason such as "syntax error: ...", given a process's exit and the tail of its output.
std::string DiagnoseExit(const std::string& exit_description, const std::string& output);

}  // namespace hannan
