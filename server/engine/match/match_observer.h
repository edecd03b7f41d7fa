#pragma once

#include "absl/status/status.h"
#include "hannan/v1/results.pb.h"

namespace hannan {

class RoundDriver;

// Follows a match without affecting its play. An error that it returns stops the match.
class MatchObserver {
 public:
  virtual ~MatchObserver() = default;

  // Called before the driver uses input from outside: a mechanism's first contexts, or all that
  // the remote seats and the mechanism have supplied for one round.
  virtual absl::Status OnExternalInputs(const RoundDriver& /*driver*/) { return absl::OkStatus(); }
  // Called after each round. Drivers of different replicas may call it concurrently.
  virtual void OnRoundPlayed(const RoundDriver& /*driver*/) {}
  // Called by Match, before the driver plays the incident's round.
  virtual absl::Status OnIncident(const v1::Incident& /*incident*/, const RoundDriver& /*driver*/) {
    return absl::OkStatus();
  }
  // Called by Match, for each entry that a seat appends to its transcript.
  virtual absl::Status OnTranscriptEntry(const v1::TranscriptEntry& /*entry*/) {
    return absl::OkStatus();
  }
  // Called by Match, before it stores the final results.
  virtual absl::Status Flush() { return absl::OkStatus(); }
};

}  // namespace hannan
