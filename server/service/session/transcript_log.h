#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "server/engine/match/match.h"
#include "server/engine/match/transcript.h"
#include "server/service/loop/executor.h"

namespace hannan {

// Collects the entries that a match's agents append to their transcripts, and reads a seat's
// entries back from the journal for an agent that is catching up.
class TranscriptLog {
 public:
  using MessageOrError = absl::StatusOr<v1::ServerMessage>;

  TranscriptLog(Match& match, Path journal_path, Executor& executor);

  // Validates and queues an entry whose `player` is set.
  absl::Status Append(const v1::TranscriptEntry& entry, int next_round);
  // Returns the entries appended since the last call.
  std::vector<v1::TranscriptEntry> TakeNewEntries() { return std::exchange(new_entries_, {}); }
  int GetEntryCount(int seat) const { return totals_.at(seat).entries(); }

  // Prepares to read the seat's entries of the rounds after `observed_round`. All its entries must
  // be in the journal.
  void StartReading(int seat, int observed_round);
  bool is_reading(int seat) const { return readers_.contains(seat); }
  // Starts reading the next batch on a worker thread, unless one is being read. `on_done` is called
  // on the event loop, possibly with no entries, and must keep this object alive.
  void FetchEntries(int seat, std::function<void(const MessageOrError&)> on_done);
  // A fetch in progress completes with no entries.
  void StopReading(int seat) { readers_.erase(seat); }

 private:
  class Reader;

  Path journal_path_;
  Executor& executor_;
  std::map<int, ActionShape> shapes_;           // By remote seat.
  std::map<int, v1::TranscriptTotals> totals_;  // By seat, including the new entries.
  std::vector<v1::TranscriptEntry> new_entries_;
  std::map<int, std::shared_ptr<Reader>> readers_;
};

}  // namespace hannan
