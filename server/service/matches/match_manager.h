#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "server/service/matches/access_control.h"
#include "server/service/session/session.h"

namespace hannan {

// Owns the matches of one server. Routes each agent to its match, and publishes each match's status
// for threads other than the event loop.
class MatchManager {
 public:
  struct Options {
    // The parent directory of the matches that Create starts. If empty, Create fails.
    Path directory;
    bool open_seats = false;      // Agents run by the server's user need no token.
    bool managed_agents = false;  // As in Session::Options.
    LearnerFactory learners;
    // Polled while a match is being resumed. An error aborts the resumption.
    std::function<absl::Status()> check_cancelled = absl::OkStatus;
    std::function<void(v1::LogEntry)> log;  // Must be thread-safe.
    std::function<void(const Session&)> on_end;
  };

  MatchManager(Options options, AccessControl access, Executor& executor)
      : options_(std::move(options)), access_(std::move(access)), executor_(executor) {}

  // Call these only on the event loop.

  absl::StatusOr<Admission> Admit(const v1::Join& join, SeatLink& link);
  void Tick();
  // Stops every match, leaving it resumable, and rejects new ones.
  void Close(const absl::Status& reason);
  bool idle() const { return active_match_count_ == 0; }

  // The remaining methods are thread-safe.

  Executor& executor() const { return executor_; }
  const Path& directory() const { return options_.directory; }
  const AccessControl& access() const { return access_; }
  // Starts or resumes a match in `match_directory`.
  absl::StatusOr<v1::CreateReply> Open(const std::string& name, const PlanPtr& plan,
                                       const Path& match_directory);
  absl::StatusOr<v1::CreateReply> Create(const v1::CreateRequest& request);
  // Adds a match that has ended to the results of Find and List.
  void AddEndedMatch(const v1::MatchStatus& status, const Path& match_directory);
  void Cancel(const std::string& name);

  struct Entry {
    bool complete() const { return IsEnumName(status.state(), MatchState::kComplete); }
    bool ended() const { return complete() || IsEnumName(status.state(), MatchState::kIncomplete); }
    v1::MatchStatus status;
    Path directory;
    double memory_bytes = 0;
    std::map<int, std::string> human_seat_tokens;  // By seat. Empty once the match has ended.
    bool was_opened_finished = false;              // Its journal already held every round.
  };
  // Falls back to the match's directory if it is no longer listed. Returns NotFoundError otherwise.
  absl::StatusOr<Entry> Find(const std::string& name) const;
  v1::MatchList List() const;

  // Returns totals, which reveal nothing about a game, in Prometheus's text format.
  std::string FormatMetrics() const;

 private:
  absl::Status ReserveEntry(const std::string& name, const Plan& plan, const Path& match_directory);
  std::string GenerateMatchName();
  void RegisterPendingSessions();
  void PublishStatus(const Session& session);

  const Options options_;
  const AccessControl access_;
  Executor& executor_;
  std::map<std::string, std::shared_ptr<Session>> sessions_;  // Event loop only.

  std::atomic<int> active_match_count_ = 0;
  std::atomic<long long> refused_join_count_ = 0;
  mutable std::mutex mutex_;  // Guards the members below.
  absl::Status close_status_;
  std::vector<std::shared_ptr<Session>> pending_sessions_;
  std::map<std::string, Entry> entries_;
  std::deque<std::string> ended_names_;  // Oldest first.
  int last_match_number_ = 0;
  std::map<std::string, long long> counters_;
};

// Resumes every unfinished match in `directory` that was not cancelled, and lists the others as
// ended. A match that cannot be resumed is listed with the reason.
void ResumeMatches(const Path& directory, const LearnerFactory& learners, MatchManager& manager);

// Returns OutOfRangeError unless 0 <= join.lane() < `lane_count`.
absl::Status CheckLane(const v1::Join& join, int lane_count);

// Truncates `name` to 64 characters and replaces all but letters, digits and '_' with '-'. Returns
// "match" for an empty name.
std::string SanitizeMatchName(const std::string& name);

}  // namespace hannan
