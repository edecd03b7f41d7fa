#pragma once

#include <atomic>

#include "server/service/host/service_host.h"
#include "server/studies/process/sandbox.h"
#include "server/studies/tournament/failure_log.h"
#include "server/studies/tournament/submissions.h"
#include "server/studies/tournament/tournament_runner.h"

namespace hannan {

// Serves a tournament, or practice matches for one.
class Tournament {
 public:
  struct Options {
    Path output_directory;  // An unfinished tournament there is resumed.
    Path token_directory;   // Holds the tokens and entrants.csv.
    bool practice = false;
    ServiceHost::Options host;
    Path spec_directory;                // The directory of the tournament file.
    bool use_sandbox = true;            // For the entrants' commands.
    int memory_limit_megabytes = 1000;  // For each sandboxed command.
    // The time that a command has for its first connection. All commands may start at once.
    double start_timeout_seconds = 60;
  };

  static absl::StatusOr<std::unique_ptr<Tournament>> Open(TournamentSchedule schedule,
                                                          Options options);

  const TournamentSchedule& schedule() const { return schedule_; }
  const ServiceHost& host() const { return *host_; }
  // Returns a URL whose token gives access to the leaderboard only.
  std::string GetLeaderboardUrl() const;
  // The CSV file with each entrant's token and command.
  const Path& token_file() const { return token_file_; }
  // Returns the path of the final or the provisional grades. It is beside the results, which may
  // be published.
  Path GetGradesPath(bool is_final) const {
    return NormalizeDirectoryPath(output_directory_).string() +
           (is_final ? ".grades.csv" : ".provisional-grades.csv");
  }
  // The entrants whose submissions had changed at Open, and how many matches that discarded.
  const std::set<int>& resubmitted_entrants() const { return resubmitted_entrants_; }
  int discarded_match_count() const { return discarded_match_count_; }

  // Serves until all matches have finished or a signal arrives, and then writes the results, except
  // in practice mode. `on_progress` receives the number of finished matches. An OK status does not
  // imply finished().
  absl::Status Play(const std::function<void(int)>& on_progress);

  bool finished() const { return runner_->finished(); }
  // After Play: the entrants whose submissions changed during it. The next Open resets their
  // matches.
  const std::set<int>& stale_entrants() const { return stale_entrants_; }
  bool HasFinalGrades() const { return finished() && stale_entrants_.empty(); }
  // Returns the leaderboard with every entrant's failure reason.
  v1::Leaderboard GetLeaderboard() const;

 private:
  Tournament(TournamentSchedule schedule, AccessControl access, Path output_directory)
      : schedule_(std::move(schedule)),
        access_(std::move(access)),
        output_directory_(std::move(output_directory)),
        failure_log_(schedule_, output_directory_ / "failures.csv") {}
  absl::Status OpenSandbox(const Options& options);
  absl::Status ResetChangedSubmissions(const Options& options);
  absl::Status WriteResults();
  v1::Leaderboard GetLeaderboardForClient(std::string_view authorization) const;
  absl::Status StartServer(Options options);
  absl::Status WriteTokenFile(bool uses_tls) const;

  TournamentSchedule schedule_;
  AccessControl access_;
  Path output_directory_, token_file_;
  FailureLog failure_log_;
  double start_timeout_seconds_ = 0;
  std::unique_ptr<Sandbox> sandbox_;
  std::string local_address_;  // The address that the entrants' commands connect to.
  std::unique_ptr<Scheduler> scheduler_;
  std::optional<SubmissionTracker> submissions_;
  std::set<int> resubmitted_entrants_, stale_entrants_;
  int discarded_match_count_ = 0;
  std::optional<MatchQueue> queue_;
  std::optional<TournamentRunner> runner_;
  std::atomic<bool> is_runner_ready_ = false;  // Read by the HTTP threads.
  // Declared last, so that its threads stop before the other members are destroyed.
  std::unique_ptr<ServiceHost> host_;
};

}  // namespace hannan
