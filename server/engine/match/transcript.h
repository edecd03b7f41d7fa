#pragma once

#include "absl/status/status.h"
#include "common/player.h"
#include "hannan/v1/results.pb.h"

// The rules for the entries of a seat's transcript, which play.proto describes.
namespace hannan {

// The shape of a seat's batch of actions.
struct ActionShape {
  explicit ActionShape(const Actions& actions)
      : value_count(actions.indices.rows() + actions.points.rows()),
        replica_count(actions.points.replicas()) {}

  Index value_count;  // Of one action.
  Index replica_count;
};

// Fails unless `entry` may be appended to a transcript that has `totals`, while `next_round` is to
// be played.
absl::Status CheckTranscriptEntry(const v1::TranscriptEntry& entry, int next_round,
                                  ActionShape shape, const v1::TranscriptTotals& totals);

void AddToTotals(const v1::TranscriptEntry& entry, v1::TranscriptTotals& totals);

// Returns the incident for an entry that has `fallback`.
v1::Incident MakeFallbackIncident(const v1::TranscriptEntry& entry);

}  // namespace hannan
