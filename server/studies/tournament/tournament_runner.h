#pragma once

#include <map>
#include <mutex>

#include "server/studies/tournament/entrant_connection.h"
#include "server/studies/tournament/match_queue.h"

namespace hannan {

// The time that an entrant has to reconnect between two matches.
inline constexpr double kReconnectTimeoutSeconds = 5;

// Returns the token with which `entrant` plays and reads the leaderboard.
std::string GetEntrantToken(const AccessControl& access, const Entrant& entrant);

// Runs a tournament: starts each match when all its entrants have an idle lane, and scores it when
// it ends. GetLeaderboard is thread-safe. Call the other methods on the executor's loop.
class TournamentRunner {
 public:
  // A null `queue` selects practice mode: each connection gets one unscored match against the
  // baselines, with a random seed. Each match gets a subdirectory of `matches_directory`.
  TournamentRunner(const TournamentSchedule& schedule, MatchQueue* queue, Path matches_directory,
                   MatchManager& match_manager, Executor& executor);

  absl::StatusOr<Admission> Admit(const v1::Join& join, SeatLink& link);
  void OnEnd(const Session& session);
  // Call periodically. An error is fatal to the tournament.
  absl::Status Tick();

  // The input of EntrantSupervisor.
  struct EntrantStatus {
    bool is_connected, is_playing;
    bool is_needed;       // It has a pending match, or may be a stand-in.
    int completed_count;  // Matches that it has ended without a forfeit, in this process.
    int ended_count;      // As `completed_count`, but including forfeits.
  };
  EntrantStatus GetEntrantStatus(int entrant) const;
  // Returns -1 if the match is not running, or the seat has the default learner.
  int FindEntrantInSeat(const std::string& match_name, int seat) const {
    const auto found = running_matches_.find(match_name);
    return found == running_matches_.end() ? -1 : found->second.scheduled.entrants[seat];
  }
  // Stops waiting for the command of `entrant`, so that it forfeits its pending matches.
  void MarkAbandoned(int entrant) { states_[entrant].is_abandoned = true; }

  bool finished() const { return queue_ != nullptr && queue_->finished(); }
  // Whether all matches have finished, and no entrant is reconnecting or waiting for its End.
  bool CanShutDown() const;
  v1::Leaderboard GetLeaderboard() const;
  // Recomputes the result of GetLeaderboard. It may block for seconds, so Tick does the same on
  // another thread.
  void PublishLeaderboard();

 private:
  // One connection of an entrant (see Join.lane), which plays one match at a time.
  struct Lane {
    Lane(TournamentRunner& runner, int entrant);
    bool IsIdle() const { return connection.waiting() && !is_playing; }

    EntrantConnection connection;
    bool is_playing = false;
    // When End.more was sent. Cleared on reconnection.
    std::optional<TimePoint> reconnect_requested_at;
  };
  struct State {
    std::map<int, Lane> lanes;  // By Join.lane. Never erased.
    bool is_abandoned = false;
    int completed_count = 0;
    int ended_count = 0;
    std::string practice_result;
    std::size_t transcript_bytes = 0;
  };
  struct RunningMatch {
    int job;
    ScheduledMatch scheduled;
    std::map<int, Lane*> lanes;    // By seat, except for hosted seats.
    bool uses_extra_lane = false;  // An entrant plays it on a lane other than 0.
  };

  bool IsHosted(int entrant) const { return entrant < 0 || schedule_.entrants()[entrant].baseline; }
  template <class Predicate>
  bool HasLane(int entrant, const Predicate& predicate) const {
    return std::ranges::any_of(states_[entrant].lanes, [&](const auto& entry) {
      return std::invoke(predicate, entry.second);
    });
  }
  bool IsAvailable(int entrant) const {
    return IsHosted(entrant) || HasLane(entrant, &Lane::IsIdle);
  }
  bool HasCapacity() const;
  bool IsNeeded(int entrant) const {
    return queue_ == nullptr || queue_->pending_match_count(entrant) > 0 ||
           queue_->may_need_stand_ins();
  }
  // Whether a lane of `entrant` got End.more within kReconnectTimeoutSeconds, and has not
  // reconnected.
  bool IsReconnecting(int entrant) const;
  void AmendEnd(int entrant, Lane& lane, v1::End& end);
  void StartReadyMatches();
  void StartMatch(const std::string& name, int job, const ScheduledMatch& match,
                  std::uint64_t seed);
  void StartPracticeMatch(int entrant);
  void CompleteMatch(const std::string& name, const v1::Summary& summary);
  void RecordResult(v1::JobRecord record);
  void ForfeitAbsentEntrants();
  // Recomputes `standings_` on another thread if a match has ended since, and then publishes it.
  void RefreshStandings();
  // Sets `leaderboard_` to `standings_` with the entrants' current states.
  void PublishEntrantStates();

  const TournamentSchedule& schedule_;
  MatchQueue* queue_;
  Path matches_directory_;
  MatchManager& match_manager_;
  Executor& executor_;
  std::vector<std::string> tokens_;
  std::vector<State> states_;
  std::map<std::string, RunningMatch> running_matches_;
  double max_running_matches_;  // Including those on extra lanes.
  std::optional<TimePoint> last_activity_;
  v1::Leaderboard standings_;
  bool is_computing_standings_ = false;
  TimePoint published_at_;
  absl::Status status_;  // The first fatal error.

  mutable std::mutex mutex_;  // Guards leaderboard_.
  v1::Leaderboard leaderboard_;
};

}  // namespace hannan
