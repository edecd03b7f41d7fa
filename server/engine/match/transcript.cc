#include "server/engine/match/transcript.h"

#include "common/limits.h"
#include "common/status.h"
#include "common/text.h"
#include "server/engine/base/enums.h"

namespace hannan {
namespace {

// Includes the field names of the entry's line in transcripts.jsonl.
int CountStoredBytes(const v1::TranscriptEntry& entry) {
  return 150 + static_cast<int>(entry.ByteSizeLong());
}

absl::Status CheckEntryFields(const v1::TranscriptEntry& entry, int next_round, ActionShape shape) {
  HANNAN_RETURN_IF_ERROR(CheckRange("round", entry.round(), 1, next_round));
  HANNAN_RETURN_IF_ERROR(
      CheckRange("replica", entry.replica(), 0, static_cast<double>(shape.replica_count - 1)));
  HANNAN_RETURN_IF_ERROR(CheckRange("prompt_tokens", entry.prompt_tokens(), 0, 1e9));
  HANNAN_RETURN_IF_ERROR(CheckRange("reply_tokens", entry.reply_tokens(), 0, 1e9));
  if (!entry.action().empty() && entry.action_size() != shape.value_count) {
    return PrependField("action", Invalid("has ", FormatCount(entry.action_size(), "value"),
                                          ", expected ", shape.value_count, " or none"));
  }
  return CheckEach("action", entry.action(), CheckFinite);
}

}  // namespace

absl::Status CheckTranscriptEntry(const v1::TranscriptEntry& entry, int next_round,
                                  ActionShape shape, const v1::TranscriptTotals& totals) {
  if (entry.ByteSizeLong() > limits::kMaxTranscriptEntryBytes) {
    return Invalid("a transcript entry has ", entry.ByteSizeLong(), " bytes, but may have at most ",
                   limits::kMaxTranscriptEntryBytes);
  }
  if (totals.bytes() > limits::kMaxTranscriptBytes - CountStoredBytes(entry)) {
    return Invalid("the seat's transcript would exceed the limit of ", limits::kMaxTranscriptBytes,
                   " bytes");
  }
  const absl::Status status = CheckEntryFields(entry, next_round, shape);
  return status.ok()
             ? status
             : Invalid("the `", GetFieldPath(status), "` of a transcript entry ", status.message());
}

void AddToTotals(const v1::TranscriptEntry& entry, v1::TranscriptTotals& totals) {
  totals.set_entries(totals.entries() + 1);
  totals.set_prompt_tokens(totals.prompt_tokens() + entry.prompt_tokens());
  totals.set_reply_tokens(totals.reply_tokens() + entry.reply_tokens());
  totals.set_bytes(totals.bytes() + CountStoredBytes(entry));
}

v1::Incident MakeFallbackIncident(const v1::TranscriptEntry& entry) {
  v1::Incident incident;
  incident.set_kind(GetEnumName(IncidentKind::kFallback));
  incident.set_seat(entry.player());
  incident.set_round(entry.round());
  // The entry's error is omitted, because it may quote a reply, and the live page shows incidents.
  incident.set_detail(absl::StrCat("in replica ", entry.replica()));
  return incident;
}

}  // namespace hannan
