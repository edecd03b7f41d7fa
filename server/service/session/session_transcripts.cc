// Session's transcripts: accepting and storing entries, and sending them back after a restart.
#include "server/service/session/session.h"

namespace hannan {

absl::Status Session::AcceptTranscript(int seat, const v1::AgentMessage& message) {
  for (v1::TranscriptEntry entry : message.transcript()) {
    entry.set_player(seat);
    entry.DiscardUnknownFields();
    HANNAN_RETURN_IF_ERROR(transcript_log_.Append(entry, rounds_played_ + 1));
    if (entry.fallback()) {
      incident_log_.RecordIncident(IncidentKind::kFallback, seat, entry.round(),
                                   MakeFallbackIncident(entry).detail());
    }
    // An entry shows that the agent is making progress, so `grace_seconds` starts again.
    if (phase_ == Phase::kAwaitingActions && !policy_.substitutes()) {
      wait_.start_time = executor_.Now();
    }
  }
  return absl::OkStatus();
}

void Session::StoreNewTranscriptEntries() {
  for (const v1::TranscriptEntry& entry : transcript_log_.TakeNewEntries()) {
    if (const absl::Status status = match_.RecordTranscriptEntry(entry);
        !status.ok() && !stop_request_) {
      stop_request_ = {status};
    }
  }
}

void Session::SendStoredTranscript(int seat) {
  transcript_log_.FetchEntries(
      seat, [this, self = shared_from_this(), seat](const TranscriptLog::MessageOrError& message) {
        if (!message.ok()) return Stop(message.status());
        if (seats_[seat].link != nullptr && !message->transcript().empty()) {
          seats_[seat].link->Send(*message);
          if (!policy_.substitutes()) wait_.start_time = executor_.Now();
        }
        Advance();
      });
}

}  // namespace hannan
