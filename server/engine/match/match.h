#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "server/engine/base/time.h"
#include "server/engine/match/recording.h"

namespace hannan {

// Fails if a seat or the game needs another process.
absl::Status CheckSimulable(const Plan& plan);

// Called several times a second. An error stops the match, and becomes the summary's reason.
using ProgressCallback = std::function<absl::Status(int rounds_played)>;

// A match in memory, with its recording. Simulations, servers, sweeps and replays all play one.
class Match {
 public:
  struct Options : Recording::Options {
    // If not 0, the replicas are split into cache-sized blocks for this many threads, and only
    // RunToEnd can play the match.
    int threads = 0;
  };

  // If the match is `simulated`, every seat is played here by its learner; otherwise only the
  // hosted ones are. The plan and the sinks must outlive the match.
  static absl::StatusOr<std::unique_ptr<Match>> Start(const Plan& plan, const Options& options,
                                                      const Sinks& sinks);

  const Recording& recording() const { return recording_; }
  int rounds_played() const { return CountRoundsPlayed(drivers_); }
  bool finished() const { return std::ranges::all_of(drivers_, &RoundDriver::finished); }

  // Without `threads`, there is one driver. Supply its input, and then call Advance on the match.
  RoundDriver& driver() { return *drivers_.front(); }
  absl::Status Advance();
  absl::Status RecordIncident(const v1::Incident& incident);
  absl::Status RecordTranscriptEntry(const v1::TranscriptEntry& entry);
  void MarkCancelled() { recording_.MarkCancelled(); }
  // `observer` must outlive the match.
  void AddObserver(MatchObserver& observer);

  // Plays to the end, if no input is needed. If `progress` stops it first, every replica is left at
  // the same round.
  absl::Status RunToEnd(const ProgressCallback& progress);

  // The time since the match started.
  double elapsed_seconds() const {
    return SecondsBetween(start_, std::chrono::steady_clock::now());
  }
  // Flushes the observers, and then calls Recording::Finish.
  absl::Status Finish(const absl::Status& play_status, double play_seconds);
  // Frees the drivers. Call it after Finish; only recording() may be used afterwards.
  void ReleaseDrivers() { drivers_.clear(); }

 private:
  Match(const Plan& plan, const Options& options, const Sinks& sinks);

  Recording recording_;
  TimePoint start_;
  ThreadPool thread_pool_;
  // Null if the threads share the players of one block at a time, instead of sharing the blocks.
  ThreadPool* block_threads_ = &thread_pool_;
  std::vector<std::unique_ptr<RoundDriver>> drivers_;
  std::vector<MatchObserver*> observers_;
};

struct MatchResult {
  v1::Summary summary;
  absl::Status outcome;  // OK if every round was played and stored.
};

// Plays a whole match between built-in learners. An error means that it did not start.
absl::StatusOr<MatchResult> Simulate(const Plan& plan, int threads,
                                     const ProgressCallback& progress, const Sinks& sinks);

}  // namespace hannan
