#include "server/store/journal/journal_observer.h"

#include "common/wire.h"
#include "server/engine/match/mechanism_wire.h"

namespace hannan {

double EstimateJournalBytes(const Plan& plan) {
  if (!plan.journalled()) return 0;
  double round_bytes = 0;  // Per replica.
  double report_bytes = 0;
  for (int i = 0; i < plan.seat_count(); ++i) {
    const ActionSet& set = plan.game().role(i).actions;
    const auto size = static_cast<double>(set.size);
    const auto members = static_cast<double>(plan.member_count(i));
    if (plan.has_mechanism()) {
      round_bytes += members * (8.0 * static_cast<double>(1 + plan.game().role(i).context.size()) +
                                (plan.requests_vectors() ? 8 * size : 0));
    }
    if (plan.seat(i).hosted()) continue;
    round_bytes +=
        members * (set.finite() ? 1 + (size > 128 ? 1 : 0) + (size > 16384 ? 1 : 0) : 8 * size);
    if (plan.ever_reports()) report_bytes += members * 8 * size;
  }
  const double framing_bytes = 16 + 6 * static_cast<double>(plan.remote_seats().size());
  return plan.rounds() * (framing_bytes + round_bytes * plan.spec().replicas()) +
         (plan.always_reports() ? plan.rounds()
                                : static_cast<double>(plan.recorded_rounds().size())) *
             report_bytes * plan.spec().replicas();
}

absl::Status JournalObserver::OnExternalInputs(const RoundDriver& driver) {
  if (driver.awaited() != Awaited::kFirstContexts) {
    record_.set_round(driver.rounds_played() + 1);
    for (const int seat : driver.plan().remote_seats()) {
      const Actions& actions = driver.next_inputs().GetIntendedActions(seat);
      v1::JournalRecord::Move& move = *record_.add_moves();
      ToWire(actions.indices, *move.mutable_indices());
      ToWire(actions.points, *move.mutable_points());
      if (actions.reported) ToWire(actions.report, *move.mutable_report());
    }
  }
  if (driver.plan().has_mechanism()) WritePayoffs(driver, *record_.mutable_payoffs());
  return AppendRecord();
}

absl::Status JournalObserver::OnIncident(const v1::Incident& incident,
                                         const RoundDriver& /*driver*/) {
  *record_.add_incidents() = incident;
  return AppendRecord();
}

absl::Status JournalObserver::OnTranscriptEntry(const v1::TranscriptEntry& entry) {
  *record_.add_transcript() = entry;
  return AppendRecord();
}

absl::Status JournalObserver::AppendRecord() {
  if (status_.ok()) status_ = writer_.Append(record_);
  record_.Clear();
  return status_;
}

}  // namespace hannan
