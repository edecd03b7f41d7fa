#pragma once

#include <map>
#include <span>
#include <vector>

#include "hannan/v1/results.pb.h"
#include "server/engine/base/enums.h"
#include "server/engine/base/thread_pool.h"
#include "server/engine/match/trace.h"
#include "server/engine/metrics/samples.h"
#include "server/engine/metrics/statistics.h"

namespace hannan {

// The format version of the summaries and result directories that this build writes.
inline constexpr int kResultFormatVersion = 3;

// The metrics at one recorded round, for each of the plan's series.
struct Snapshot {
  int round = 0;
  std::vector<Statistics> statistics;
  std::vector<Samples> samples;  // Only for the series for which IsSampled is true.
};

class Recording;

// Receives a match's results as they are produced. An error from any method stops the match.
class RecordingSink {
 public:
  virtual ~RecordingSink() = default;
  // Called at the start, and whenever the previous summary has become invalid.
  virtual absl::Status OnSummary(const v1::Summary& /*summary*/) { return absl::OkStatus(); }
  // Called at each recorded round.
  virtual absl::Status OnSnapshot(const Snapshot& snapshot) = 0;
  virtual absl::Status OnTranscriptEntry(const v1::TranscriptEntry& /*entry*/) {
    return absl::OkStatus();
  }
  // Called after the last snapshot, if there was any.
  virtual absl::Status OnMatchEnd(const Recording& /*recording*/) { return absl::OkStatus(); }
  // Called last. `summary` says whether the match is complete.
  virtual absl::Status Close(const v1::Summary& /*summary*/) { return absl::OkStatus(); }
};

// Returns the maximum of the drivers' rounds_played().
int CountRoundsPlayed(Drivers drivers);

using Sinks = std::vector<RecordingSink*>;

// A match's results in memory: its summary, and its metrics at the latest recorded round.
class Recording final : public MatchObserver {
 public:
  struct Options {
    bool simulated = false;
    double earlier_seconds = 0;  // The play time before the match was resumed.
    bool theorems = true;        // Whether to call CheckTheorems.
  };

  // The plan and the sinks must outlive this object. With no sink, only the last round is recorded.
  Recording(const Plan& plan, Options options, Sinks sinks);

  // Sends the initial summary to the sinks.
  absl::Status Begin() { return NotifySinks(&RecordingSink::OnSummary, summary_); }

  const v1::Summary& summary() const { return summary_; }
  // The latest round recorded, or 0, and its values in the rows of the plan's SeriesTable.
  int round() const { return latest_.round; }
  const Batch& values() const { return values_; }
  const Trace& trace() const { return trace_; }
  Trace& trace() { return trace_; }
  // The final state of a hosted learner. Empty before Finish, or if there is no sink.
  const SavedState& state(int player) const { return states_[player]; }
  // See CollectPlayerArrays. Empty before Finish, or if there is no sink.
  const SavedState& player_arrays() const { return player_arrays_; }
  int next_recorded_round() const { return next_recorded_round_; }

  absl::Status OnIncident(const v1::Incident& incident, const RoundDriver& driver) override;
  absl::Status OnTranscriptEntry(const v1::TranscriptEntry& entry) override;
  void MarkCancelled() { summary_.set_cancelled(true); }

  // Reads the driver's metrics if the round is recorded, or all its replicas have stopped.
  void OnRoundPlayed(const RoundDriver& driver) override {
    if (driver.rounds_played() == next_recorded_round_ || driver.round().playing.empty()) {
      driver.ReadMetrics(values_);
    }
  }
  // Call when every driver has played `round` or finished. Passes its statistics to the sinks.
  absl::Status Record(int round, ThreadPool& thread_pool);

  // Stores the final results. `drivers` must be at the same round, unless finished. `play_status`
  // is the error that stopped the match early, or OK. Returns that error, or else any sink's error.
  absl::Status Finish(Drivers drivers, const absl::Status& play_status, double play_seconds);

 private:
  // A seat's latest run of consecutive missed rounds.
  struct Absence {
    v1::Forfeit prior_results;
    int last_round = -1;
  };

  void RecordAbsence(const v1::Incident& incident, const RoundDriver& driver);
  absl::Status RecordEnd(Drivers drivers);
  void CollectLearnerStates(Drivers drivers);

  template <class Value>
  absl::Status NotifySinks(absl::Status (RecordingSink::*method)(const Value&),
                           const Value& value) const {
    absl::Status status;
    for (RecordingSink* sink : sinks_) status.Update((sink->*method)(value));
    return status;
  }

  const Plan& plan_;
  Sinks sinks_;
  v1::Summary summary_;
  int next_recorded_round_;
  Batch values_;
  Snapshot latest_;
  Trace trace_;
  std::vector<SavedState> states_;
  SavedState player_arrays_;
  std::map<int, Absence> absences_;
};

}  // namespace hannan
