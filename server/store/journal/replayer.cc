#include "server/store/journal/replayer.h"

#include "common/wire.h"
#include "server/engine/match/mechanism_wire.h"

namespace hannan {

absl::StatusOr<bool> Replayer::PlayRound() {
  const int round = driver_.rounds_played() + 1;
  while (driver_.rounds_played() < round) {
    HANNAN_ASSIGN_OR_RETURN(const bool supplied, SupplyInput());
    if (!supplied) return false;
    HANNAN_RETURN_IF_ERROR(match_ != nullptr ? match_->Advance() : driver_.Advance());
  }
  return true;
}

absl::StatusOr<bool> Replayer::SupplyInput() {
  const Awaited awaited = driver_.awaited();
  if (awaited != Awaited::kOutcomes) {  // The outcomes are in the same record as the actions.
    HANNAN_ASSIGN_OR_RETURN(const bool has_record, ReadRecord());
    if (!has_record) return false;
  }
  const int expected_round = awaited == Awaited::kFirstContexts ? 0 : driver_.rounds_played() + 1;
  absl::Status status;
  if (driver_.finished()) {
    status = Invalid("the match ended after round ", driver_.rounds_played());
  } else if (record_.round() != expected_round) {
    status = Invalid("expected round ", expected_round);
  } else {
    status =
        awaited == Awaited::kActions ? SupplyActions() : ReadPayoffs(record_.payoffs(), driver_);
  }
  if (status.ok()) return true;
  return absl::DataLossError(absl::StrCat(kJournalName,
                                          " does not belong with this spec.yaml: round ",
                                          record_.round(), ": ", status.message()));
}

absl::StatusOr<bool> Replayer::ReadRecord() {
  do {
    HANNAN_ASSIGN_OR_RETURN(const bool has_record, journal_.Next(record_));
    if (!has_record) return false;
    for (const v1::Incident& incident : record_.incidents()) {
      if (incident.seat() < 0 || incident.seat() > driver_.plan().seat_count()) {
        return journal_.CorruptionError(
            absl::StrCat("an incident has the invalid seat ", incident.seat()));
      }
      if (match_ != nullptr) HANNAN_RETURN_IF_ERROR(match_->RecordIncident(incident));
    }
    for (const v1::TranscriptEntry& entry : record_.transcript()) {
      if (entry.player() < 0 || entry.player() >= driver_.plan().seat_count()) {
        return journal_.CorruptionError(
            absl::StrCat("a transcript entry has the invalid player ", entry.player()));
      }
      if (match_ != nullptr) HANNAN_RETURN_IF_ERROR(match_->RecordTranscriptEntry(entry));
    }
  } while (record_.round() == 0 && !record_.has_payoffs());
  return true;
}

absl::Status Replayer::SupplyActions() {
  const Plan& plan = driver_.plan();
  if (record_.moves_size() != std::ssize(plan.remote_seats())) {
    return Invalid("the record has actions of ", record_.moves_size(), " seats, expected ",
                   plan.remote_seats().size());
  }
  for (int m = 0; m < record_.moves_size(); ++m) {
    const int seat = plan.remote_seats()[m];
    v1::JournalRecord::Move& move = *record_.mutable_moves(m);
    action_.mutable_indices()->Swap(move.mutable_indices());
    action_.mutable_points()->Swap(move.mutable_points());
    action_.mutable_report()->Swap(move.mutable_report());
    HANNAN_RETURN_IF_ERROR(
        FromWire(action_, plan.game().role(seat).actions, driver_.next_actions(seat)));
  }
  return absl::OkStatus();
}

}  // namespace hannan
