#include "server/service/session/transcript_log.h"

#include <chrono>

#include "server/store/journal/journal.h"

namespace hannan {

class TranscriptLog::Reader {
 public:
  Reader(Path journal_path, int seat, int observed_round, int entry_count)
      : journal_path_(std::move(journal_path)),
        seat_(seat),
        observed_round_(observed_round),
        remaining_count_(entry_count) {}

  // Returns the entries that fit in about 50 ms and 1 MiB, which may be none.
  MessageOrError ReadEntries() {
    if (!journal_) {
      HANNAN_ASSIGN_OR_RETURN(journal_, JournalReader::Open(journal_path_));
    }
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(50);
    v1::ServerMessage message;
    v1::JournalRecord record;
    std::size_t byte_count = 0;
    while (!finished() && byte_count < (1 << 20) && std::chrono::steady_clock::now() < deadline) {
      HANNAN_ASSIGN_OR_RETURN(const bool has_record, journal_->Next(record));
      if (!has_record) return journal_->CorruptionError("transcript entries are missing");
      for (v1::TranscriptEntry& entry : *record.mutable_transcript()) {
        if (entry.player() != seat_) continue;
        --remaining_count_;
        if (entry.round() <= observed_round_) continue;
        byte_count += entry.ByteSizeLong();
        *message.add_transcript() = std::move(entry);
      }
    }
    return message;
  }

  bool finished() const { return remaining_count_ <= 0; }
  // Only the event loop calls this. Returns the previous value.
  bool ExchangeFetching(bool is_fetching) { return std::exchange(is_fetching_, is_fetching); }

 private:
  Path journal_path_;
  int seat_;
  int observed_round_;
  int remaining_count_;
  std::optional<JournalReader> journal_;
  bool is_fetching_ = false;
};

TranscriptLog::TranscriptLog(Match& match, Path journal_path, Executor& executor)
    : journal_path_(std::move(journal_path)), executor_(executor) {
  for (const int seat : match.driver().plan().remote_seats()) {
    shapes_.emplace(seat, ActionShape(match.driver().next_actions(seat)));
    totals_[seat] = match.recording().summary().players(seat).transcript();
  }
}

absl::Status TranscriptLog::Append(const v1::TranscriptEntry& entry, int next_round) {
  v1::TranscriptTotals& totals = totals_[entry.player()];
  HANNAN_RETURN_IF_ERROR(
      CheckTranscriptEntry(entry, next_round, shapes_.at(entry.player()), totals));
  AddToTotals(entry, totals);
  new_entries_.push_back(entry);
  return absl::OkStatus();
}

void TranscriptLog::StartReading(int seat, int observed_round) {
  if (const int entry_count = GetEntryCount(seat); entry_count > 0) {
    readers_[seat] = std::make_shared<Reader>(journal_path_, seat, observed_round, entry_count);
  }
}

void TranscriptLog::FetchEntries(int seat, std::function<void(const MessageOrError&)> on_done) {
  const std::shared_ptr<Reader> reader = readers_.at(seat);
  if (reader->ExchangeFetching(true)) return;
  executor_.OffloadWithResult(
      [reader] { return reader->ReadEntries(); },
      [this, seat, reader, on_done = std::move(on_done)](const MessageOrError& message) {
        reader->ExchangeFetching(false);
        if (!is_reading(seat) || readers_.at(seat) != reader) return on_done(v1::ServerMessage());
        if (!message.ok() || reader->finished()) StopReading(seat);
        on_done(message);
      });
}

}  // namespace hannan
