#pragma once

#include <functional>
#include <vector>

#include "hannan/v1/control.pb.h"
#include "server/engine/base/enums.h"
#include "server/engine/plan/plan.h"

namespace hannan {

// Collects a match's incidents for its log, status and journal. A mechanism has the index after the
// last seat.
class IncidentLog {
 public:
  using Logger = std::function<void(v1::LogEntry)>;

  // `logger` may be null.
  IncidentLog(std::string match_name, const Plan& plan, const v1::Summary& summary, Logger logger);

  // `round` is the next round to be played.
  void RecordIncident(IncidentKind kind, int seat, int round, const std::string& detail,
                      bool plays_suggestion = false);
  void LogEvent(MatchEvent event, int round, const std::string& detail) const;

  // Returns the incidents recorded since the last call.
  std::vector<v1::Incident> TakeNewIncidents() { return std::exchange(new_incidents_, {}); }

  // Only `name`, `agent` and `incidents` are set.
  const v1::MatchStatus::Seat& seat(int seat) const { return seats_[seat]; }
  const std::vector<v1::Incident>& recent_incidents() const { return recent_incidents_; }

 private:
  void WriteLogEntry(const char* event, std::optional<int> seat, int round,
                     const std::string& detail) const;

  std::string match_name_;
  int total_rounds_;
  Logger logger_;
  std::vector<v1::MatchStatus::Seat> seats_;
  std::vector<v1::Incident> new_incidents_, recent_incidents_;
};

// Returns the status of an ended match, from its summary.
v1::MatchStatus MakeMatchStatus(const std::string& name, const v1::Summary& summary);

}  // namespace hannan
