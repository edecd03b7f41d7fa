#pragma once

#include "server/engine/match/match.h"
#include "server/store/journal/journal.h"

namespace hannan {

// Supplies a driver's input from a journal, for replay, resuming and catching up. Each method
// returns false at the end of the journal, and DataLossError if a record does not fit the plan.
class Replayer {
 public:
  // `driver` or `match` must outlive the replayer. A match also gets the journal's incidents and
  // transcripts.
  Replayer(JournalReader journal, RoundDriver& driver)
      : journal_(std::move(journal)), driver_(driver) {}
  Replayer(JournalReader journal, Match& match)
      : journal_(std::move(journal)), driver_(match.driver()), match_(&match) {}

  // Supplies what the driver awaits, without advancing it.
  absl::StatusOr<bool> SupplyInput();
  // Supplies and advances until one more round is complete.
  absl::StatusOr<bool> PlayRound();

  std::int64_t valid_byte_count() const { return journal_.valid_byte_count(); }

 private:
  // Reads up to the next record that holds input.
  absl::StatusOr<bool> ReadRecord();
  absl::Status SupplyActions();

  JournalReader journal_;
  RoundDriver& driver_;
  Match* match_ = nullptr;
  v1::JournalRecord record_;
  v1::Action action_;
};

}  // namespace hannan
