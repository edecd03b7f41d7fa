#include "server/service/session/incident_log.h"

namespace hannan {

IncidentLog::IncidentLog(std::string match_name, const Plan& plan, const v1::Summary& summary,
                         Logger logger)
    : match_name_(std::move(match_name)), total_rounds_(plan.rounds()), logger_(std::move(logger)) {
  const v1::MatchStatus status = MakeMatchStatus(match_name_, summary);
  seats_.assign(status.seats().begin(), status.seats().end());
  if (plan.has_mechanism()) seats_.emplace_back().set_name("Mechanism");
}

void IncidentLog::RecordIncident(IncidentKind kind, int seat, int round, const std::string& detail,
                                 bool plays_suggestion) {
  constexpr std::size_t kMaxRecentIncidents = 20;
  v1::Incident& incident = new_incidents_.emplace_back();
  incident.set_kind(GetEnumName(kind));
  incident.set_seat(seat);
  incident.set_round(round);
  incident.set_detail(detail);
  incident.set_plays_suggestion(plays_suggestion);
  WriteLogEntry(GetEnumName(kind), seat, round, detail);
  if (IsJoinIncident(kind)) seats_[seat].set_agent(detail);
  if (kind == IncidentKind::kJoined) return;
  ++(*seats_[seat].mutable_incidents())[GetEnumName(kind)];
  if (recent_incidents_.size() == kMaxRecentIncidents) {
    recent_incidents_.erase(recent_incidents_.begin());
  }
  recent_incidents_.push_back(incident);
}

void IncidentLog::LogEvent(MatchEvent event, int round, const std::string& detail) const {
  WriteLogEntry(GetEnumName(event), std::nullopt, round, detail);
}

void IncidentLog::WriteLogEntry(const char* event, std::optional<int> seat, int round,
                                const std::string& detail) const {
  if (!logger_) return;
  v1::LogEntry entry;
  entry.set_event(event);
  entry.set_match(match_name_);
  if (seat) entry.set_seat(*seat);
  entry.set_round(std::min(round, total_rounds_));
  entry.set_detail(detail);
  logger_(std::move(entry));
}

v1::MatchStatus MakeMatchStatus(const std::string& name, const v1::Summary& summary) {
  v1::MatchStatus status;
  status.set_name(name);
  status.set_game(summary.game());
  status.set_state(summary.status());
  status.set_reason(summary.reason());
  status.set_rounds(summary.rounds());
  status.set_rounds_played(summary.rounds_played());
  status.set_replicas(summary.replicas());
  for (const v1::PlayerSummary& player : summary.players()) {
    v1::MatchStatus::Seat& seat = *status.add_seats();
    seat.set_name(player.name());
    seat.set_agent(player.agent());
    *seat.mutable_incidents() = player.incidents();
  }
  return status;
}

}  // namespace hannan
