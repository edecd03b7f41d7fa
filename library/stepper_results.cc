// Stepper's accessors for arrays, results and learner state.
#include "library/stepper.h"
#include "server/engine/match/theorems.h"
#include "server/store/results/transcript_file.h"

namespace hannan {

absl::Status Stepper::OnSnapshot(const Snapshot& snapshot) {
  snapshots_.push_back(snapshot);
  return absl::OkStatus();
}

absl::Status Stepper::CheckFinished() const {
  HANNAN_RETURN_IF_ERROR(CheckUsable());
  return request_ == HANNAN_DONE ? absl::OkStatus()
                                 : Invalid("the match has no results until it is over");
}

absl::StatusOr<hannan_array> Stepper::GetArray(int name, int player) {
  if (name >= HANNAN_FINAL && name != HANNAN_PROFILE) return GetResult(name, player);
  HANNAN_RETURN_IF_ERROR(CheckUsable());
  if (arrays_ && name >= 0 && player >= 0 && player < plan_->seat_count()) {
    const Index lanes = plan_->lane_count(player);
    if (const auto cells = arrays_->reals(name, player); !cells.empty()) {
      return hannan_array{cells.data(), 0, 2, {std::ssize(cells) / lanes, lanes}};
    }
    if (const auto cells = arrays_->integers(name, player); !cells.empty()) {
      return hannan_array{cells.data(), 1, 2, {std::ssize(cells) / lanes, lanes}};
    }
  }
  return Invalid("player ", player, " has no array ", name, " in this match");
}

absl::StatusOr<hannan_array> Stepper::GetResult(int name, int player) {
  HANNAN_RETURN_IF_ERROR(CheckFinished());
  const Recording& recording = match_->recording();
  const Index replicas = plan_->replicas().count;
  const Index series_count = std::ssize(plan_->series());
  const Index recorded_count = std::ssize(snapshots_);
  if (name == HANNAN_FINAL) {
    return hannan_array{const_cast<double*>(recording.values().data()),
                        0,
                        2,
                        {series_count, recorded_count > 0 ? replicas : 0}};
  }
  if (name == HANNAN_ROUNDS || name == HANNAN_CURVES) {
    for (const Snapshot& snapshot : std::span(snapshots_).subspan(rounds_.size())) {
      rounds_.push_back(snapshot.round);
      curves_.append_range(snapshot.statistics);
    }
    static_assert(sizeof(Statistics) == 5 * sizeof(double));
    return name == HANNAN_ROUNDS
               ? hannan_array{rounds_.data(), 1, 1, {recorded_count}}
               : hannan_array{curves_.data(), 0, 3, {recorded_count, series_count, 5}};
  }
  static_assert(HANNAN_STRATEGY_TRACE - HANNAN_ACTION_TRACE ==
                v1::TRACED_STRATEGY - v1::TRACED_ACTION);
  for (const Trace::Track& track : recording.trace().tracks()) {
    if (track.player != player ||
        track.quantity - v1::TRACED_ACTION != name - HANNAN_ACTION_TRACE) {
      continue;
    }
    const Index width = track.member_count > 1
                            ? track.member_count * std::max<Index>(track.component_count, 1)
                            : track.component_count;
    return hannan_array{const_cast<void*>(track.data()),
                        track.is_integer() ? 1 : 0,
                        width > 0 ? 3 : 2,
                        {recording.round(), replicas, width}};
  }
  return Invalid("player ", player, " has no array ", name,
                 ": the spec's `trace` does not include it");
}

absl::StatusOr<const StateArray*> Stepper::GetState(int player, int index) const {
  HANNAN_RETURN_IF_ERROR(CheckFinished());
  if (player >= -1 && player < plan_->seat_count()) {
    const Recording& recording = match_->recording();
    const SavedState& state = player < 0 ? recording.player_arrays() : recording.state(player);
    if (index >= 0 && index < std::ssize(state)) return &state[index];
  }
  return Invalid("player ", player, " has no state array with index ", index);
}

absl::StatusOr<v1::Summary> Stepper::GetSummary() const {
  HANNAN_RETURN_IF_ERROR(CheckUsable());
  v1::Summary summary = match_->recording().summary();
  if (!options_.out().empty()) return summary;
  // An in-memory match checks its theorems on demand, because most callers never read them.
  for (v1::Theorem& theorem : CheckTheorems(*plan_)) *summary.add_theorems() = std::move(theorem);
  return summary;
}

std::string Stepper::FormatTranscripts() const {
  std::string text;
  for (const v1::TranscriptEntry& entry : transcript_entries_) text += FormatTranscriptLine(entry);
  return text;
}

absl::Status Stepper::Save(const Path& directory) const {
  HANNAN_RETURN_IF_ERROR(CheckFinished());
  HANNAN_ASSIGN_OR_RETURN(const v1::Summary summary, GetSummary());
  HANNAN_ASSIGN_OR_RETURN(const auto writer, ResultWriter::Create(*plan_, directory));
  v1::Summary unfinished = summary;
  unfinished.set_status(GetEnumName(MatchState::kIncomplete));
  HANNAN_RETURN_IF_ERROR(writer->OnSummary(unfinished));
  for (const Snapshot& snapshot : snapshots_) HANNAN_RETURN_IF_ERROR(writer->OnSnapshot(snapshot));
  for (const v1::TranscriptEntry& entry : transcript_entries_) {
    HANNAN_RETURN_IF_ERROR(writer->OnTranscriptEntry(entry));
  }
  HANNAN_RETURN_IF_ERROR(writer->OnMatchEnd(match_->recording()));
  if (stored_match_ && plan_->journalled()) {
    std::error_code error;
    std::filesystem::copy_file(stored_match_->directory() / kJournalName, directory / kJournalName,
                               error);
    if (error) {
      return Invalid("cannot copy the journal to ", directory.string(), ": ", error.message());
    }
  }
  return writer->Close(summary);
}

}  // namespace hannan
