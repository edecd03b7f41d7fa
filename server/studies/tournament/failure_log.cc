#include "server/studies/tournament/failure_log.h"

#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "common/limits.h"
#include "common/text.h"
#include "server/engine/base/enums.h"
#include "server/engine/formats/csv.h"

namespace hannan {
namespace {

constexpr char kAbsenceReason[] = "absent: it was not connected when its match was due";

}  // namespace

FailureLog::FailureLog(const TournamentSchedule& schedule, Path file)
    : schedule_(schedule), file_(std::move(file)) {
  auto text = ReadFile(file_, limits::kMaxSpecBytes);
  if (!text.ok()) return;
  const InputFile input{file_, *std::move(text)};
  const auto csv = ReadCsv(input);
  if (!csv.ok()) return;  // A corrupt file is ignored, as no score depends on it.
  for (const CsvRow& row : csv->rows) {
    for (const Entrant& entrant : schedule.entrants()) {
      if (row.cells.size() == 2 &&
          (row.cells[0] == entrant.name || row.cells[0] == "'" + entrant.name)) {
        failures_[entrant.name].reason = row.cells[1];
      }
    }
  }
}

void FailureLog::RecordFailure(int entrant, const std::string& reason) {
  const std::string& name = schedule_.entrants()[entrant].name;
  const std::scoped_lock lock(mutex_);
  Failure& failure = failures_[name];
  if (std::exchange(failure.is_final, true)) return;
  failure.reason = SanitizeText(reason, 400);
  std::cerr << absl::StrCat("hannan: ", name, ": ", failure.reason, "\n");
  v1::Leaderboard snapshot;
  for (const auto& [entrant_name, recorded] : failures_) {
    v1::Leaderboard::Standing& standing = *snapshot.add_standings();
    standing.set_name(entrant_name);
    standing.set_failure(recorded.reason);
  }
  Save(snapshot).IgnoreError();  // Tournament::WriteResults saves it again.
}

void FailureLog::Clear(int entrant) {
  const std::scoped_lock lock(mutex_);
  failures_.erase(schedule_.entrants()[entrant].name);
}

void FailureLog::OnIncident(int entrant, const v1::LogEntry& entry) {
  const auto has_kind = [&](IncidentKind kind) { return IsEnumName(entry.event(), kind); };
  std::unique_lock lock(mutex_);
  Failure& failure = failures_[schedule_.entrants()[entrant].name];
  if (has_kind(IncidentKind::kJoined)) {
    failure.is_disconnected = false;
    failure.disconnect_reasons.erase(entry.match());
  }
  if (has_kind(IncidentKind::kDisconnected) || has_kind(IncidentKind::kLeft) ||
      has_kind(IncidentKind::kRejected)) {
    failure.is_disconnected = true;
    failure.disconnect_reasons[entry.match()] = SanitizeText(
        absl::StrCat(entry.event(), entry.detail().empty() ? "" : ": ", entry.detail()), 400);
  }
  if (!has_kind(IncidentKind::kForfeited) || failure.is_final) return;
  failure.reason = failure.disconnect_reasons[entry.match()];
  if (!failure.reason.empty()) return;
  lock.unlock();
  RecordFailure(entrant, absl::StrCat("time-out: in round ", entry.round(), ", ", entry.detail()));
}

bool FailureLog::IsAwaitingDiagnosis(int entrant) const {
  const std::scoped_lock lock(mutex_);
  const auto found = failures_.find(schedule_.entrants()[entrant].name);
  return found != failures_.end() && !found->second.is_final && found->second.is_disconnected;
}

void FailureLog::AnnotateLeaderboard(
    v1::Leaderboard& leaderboard,
    const std::function<bool(const std::string&)>& is_reason_visible) const {
  const std::scoped_lock lock(mutex_);
  for (v1::Leaderboard::Standing& standing : *leaderboard.mutable_standings()) {
    std::string reason;
    const auto found = failures_.find(standing.name());
    if (found != failures_.end() && (found->second.is_final || standing.forfeits() > 0)) {
      reason = found->second.reason;
    }
    if (reason.empty() && standing.forfeits() > 0) reason = kAbsenceReason;
    standing.set_failed(!reason.empty() && reason != kAbsenceReason);
    if (is_reason_visible(standing.name())) standing.set_failure(reason);
  }
}

absl::Status FailureLog::Save(const v1::Leaderboard& leaderboard) const {
  std::string text = "entrant,failure\n";
  for (const v1::Leaderboard::Standing& standing : leaderboard.standings()) {
    if (standing.failure().empty()) continue;
    absl::StrAppend(&text, EscapeCsvCell(standing.name()), ",", EscapeCsvCell(standing.failure()),
                    "\n");
  }
  return ReplaceFile(file_, text);
}

std::string DiagnoseExit(const std::string& exit_description, const std::string& output) {
  static constexpr std::pair<const char*, const char*> kErrorPatterns[] = {
      {"SyntaxError", "syntax error"},
      {"IndentationError", "syntax error"},
      {"TabError", "syntax error"},
      {"ModuleNotFoundError", "missing package"},
      {"Cannot find module", "missing package"},
      {"MemoryError", "memory"},
      {"bad_alloc", "memory"},
      {"out of memory", "memory"},
      {"Error", "exception"},
      {"Exception", "exception"},
      {"panic: ", "exception"}};
  std::string reason;
  std::string location;  // Of a Python traceback's last frame.
  std::string last_line;
  for (const absl::string_view line : absl::StrSplit(output, '\n', absl::SkipWhitespace())) {
    last_line = std::string(absl::StripAsciiWhitespace(line));
    if (last_line.starts_with("File \"")) location = absl::StrCat(" (", last_line, ")");
    if (absl::ascii_isspace(line[0])) continue;
    for (const auto& [pattern, kind] : kErrorPatterns) {
      if (!absl::StrContains(last_line, pattern)) continue;
      reason = absl::StrCat(kind, ": ", SanitizeText(last_line, 200), location);
      break;
    }
  }
  if (!reason.empty()) return reason;
  return absl::StrCat("exit: it ", exit_description,
                      last_line.empty() ? "" : ", after printing: ", last_line);
}

}  // namespace hannan
