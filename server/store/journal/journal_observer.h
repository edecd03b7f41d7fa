#pragma once

#include "server/engine/match/round_driver.h"
#include "server/store/journal/journal.h"

namespace hannan {

// Returns the approximate size of the whole match's journal.
double EstimateJournalBytes(const Plan& plan);

// Appends a match's external inputs, incidents and transcripts to its journal, before they take
// effect.
class JournalObserver final : public MatchObserver {
 public:
  explicit JournalObserver(JournalWriter writer) : writer_(std::move(writer)) {}

  absl::Status OnExternalInputs(const RoundDriver& driver) override;
  absl::Status OnIncident(const v1::Incident& incident, const RoundDriver& driver) override;
  absl::Status OnTranscriptEntry(const v1::TranscriptEntry& entry) override;
  absl::Status Flush() override { return file()->Sync(); }

  std::shared_ptr<const File> file() const { return writer_.file(); }

 private:
  absl::Status AppendRecord();

  JournalWriter writer_;
  absl::Status status_;  // Sticky: a write after a torn record would corrupt the journal.
  v1::JournalRecord record_;
};

}  // namespace hannan
