#include "server/studies/tournament/match_queue.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "server/engine/base/enums.h"
#include "server/store/results/summary.h"

namespace hannan {
namespace {

bool IsVoidMatch(const v1::JobRecord& record) {
  return !record.forfeits().empty() && record.forfeit().rounds_played() == 0;
}

}  // namespace

MatchQueue::MatchQueue(const TournamentSchedule& schedule, Scheduler& scheduler)
    : schedule_(&schedule),
      scheduler_(&scheduler),
      matches_(schedule.matches()),
      pending_match_counts_(schedule.entrants().size()) {
  for (const ScheduledMatch& match : matches_) {
    for (const int e : match.entrants) ++pending_match_counts_[e];
  }
}

absl::StatusOr<MatchQueue> MatchQueue::Open(const TournamentSchedule& schedule,
                                            Scheduler& scheduler, const Path& matches_directory) {
  MatchQueue queue(schedule, scheduler);
  for (const auto& [job, record] : scheduler.records()) {
    if (!record.entrants().empty()) {
      const std::vector<int> entrants(record.entrants().begin(), record.entrants().end());
      if (!schedule.IsValidSeating(job, entrants)) {
        return absl::DataLossError(
            absl::StrCat((matches_directory.parent_path() / kLedgerName).string(), ": job ", job,
                         " has entrants that do not exist; delete its lines to play it again"));
      }
      queue.SetSeating(job, entrants);
    }
    queue.ExcludeFromStandIns(record);
    if (record.rows().empty() && record.forfeits().empty()) {
      queue.retry_records_[job] = record;
      scheduler.Requeue(job);
      continue;
    }
    queue.finished_records_[job] = record;
    for (const int e : queue.matches_[job].entrants) --queue.pending_match_counts_[e];
  }
  std::error_code ignored;
  const std::set<Path> match_directories(
      std::filesystem::directory_iterator(matches_directory, ignored), {});
  for (const Path& match_directory : match_directories) {
    HANNAN_RETURN_IF_ERROR(queue.RecoverResult(match_directory));
  }
  return queue;
}

absl::Status MatchQueue::RecoverResult(const Path& match_directory) {
  std::vector<int> entrants;
  const std::string name = match_directory.filename();
  for (const absl::string_view part : absl::StrSplit(name, '-')) {
    if (int number = 0; absl::SimpleAtoi(part, &number)) entrants.push_back(number);
  }
  if (!name.starts_with("match-") || entrants.empty() || entrants[0] >= std::ssize(matches_) ||
      finished_records_.contains(entrants[0])) {
    return absl::OkStatus();
  }
  const int job = entrants[0];
  entrants.erase(entrants.begin());
  if (entrants.empty()) entrants = schedule_->matches()[job].entrants;
  const std::optional<v1::Summary> summary = LoadSummaryIfComplete(match_directory);
  if (!summary || !schedule_->IsValidSeating(job, entrants)) return absl::OkStatus();
  v1::JobRecord record = BuildMatchRecord(job, *summary);
  // A void attempt with another seating has already been retried.
  if (IsVoidMatch(record) && name != GetMatchName(job)) return absl::OkStatus();
  SetSeating(job, std::move(entrants));
  scheduler_->Claim([job](int other) { return other == job; });
  return FinishMatch(std::move(record));
}

std::string MatchQueue::GetMatchName(int job) const {
  const std::vector<int>& entrants = matches_[job].entrants;
  return absl::StrCat(
      "match-", job,
      entrants == schedule_->matches()[job].entrants ? "" : "-as-" + absl::StrJoin(entrants, "-"));
}

std::optional<int> MatchQueue::ClaimMatch(
    const std::function<bool(const ScheduledMatch&)>& is_ready) {
  return scheduler_->Claim([&](int job) { return is_ready(matches_[job]); });
}

absl::Status MatchQueue::FinishMatch(v1::JobRecord record) {
  const int job = record.job();
  const std::vector<int>& scheduled = schedule_->matches()[job].entrants;
  const std::vector<int>& seated = matches_[job].entrants;
  // Faults are summed over all attempts, and count only for the scheduled entrants.
  record.mutable_faults()->Resize(static_cast<int>(scheduled.size()), 0);
  const v1::JobRecord previous = std::move(retry_records_[job]);
  retry_records_.erase(job);
  for (int seat = 0; seat < record.faults_size(); ++seat) {
    record.set_faults(seat, (seated[seat] == scheduled[seat] ? record.faults(seat) : 0) +
                                (seat < previous.faults_size() ? previous.faults(seat) : 0));
  }
  *record.mutable_excused_seats() = previous.excused_seats();
  ExcludeFromStandIns(record);
  const auto retry_seating =
      IsVoidMatch(record) && may_need_stand_ins() ? SelectStandIns(record) : std::nullopt;
  if (retry_seating) {
    SetSeating(job, *retry_seating);
    scheduler_->Requeue(job);
    record.clear_rows();
    record.clear_forfeits();
  } else {
    for (const int e : seated) --pending_match_counts_[e];
  }
  if (seated != scheduled) record.mutable_entrants()->Assign(seated.begin(), seated.end());
  (retry_seating ? retry_records_ : finished_records_)[job] = record;
  return scheduler_->Finish(record);
}

void MatchQueue::SetSeating(int job, std::vector<int> entrants) {
  for (const int e : matches_[job].entrants) --pending_match_counts_[e];
  for (const int e : entrants) ++pending_match_counts_[e];
  matches_[job].entrants = std::move(entrants);
}

void MatchQueue::ExcludeFromStandIns(const v1::JobRecord& record) {
  const std::vector<int>& scheduled = schedule_->matches()[record.job()].entrants;
  const std::vector<int>& seated = matches_[record.job()].entrants;
  for (std::size_t seat = 0; seat < scheduled.size(); ++seat) {
    if (seated[seat] != scheduled[seat]) excluded_stand_ins_.insert(scheduled[seat]);
  }
  if (!IsVoidMatch(record)) return;
  for (const int seat : record.forfeits()) excluded_stand_ins_.insert(seated.at(seat));
}

// Returns the new seating, or nullopt if stand-ins are too few or no scheduled entrant remains.
std::optional<std::vector<int>> MatchQueue::SelectStandIns(const v1::JobRecord& void_record) const {
  const std::vector<int>& scheduled = schedule_->matches()[void_record.job()].entrants;
  std::vector<int> entrants = matches_[void_record.job()].entrants;
  const std::vector<int> candidates = schedule_->GetStandInOrder(void_record.job());
  for (const int seat : void_record.forfeits()) {
    const auto found = std::ranges::find_if(candidates, [&](int e) {
      return !excluded_stand_ins_.contains(e) && schedule_->entrants()[e].CanTakeSeat(seat) &&
             !std::ranges::contains(entrants, e);
    });
    if (found == candidates.end()) return std::nullopt;
    entrants[seat] = *found;
  }
  for (std::size_t seat = 0; seat < scheduled.size(); ++seat) {
    if (entrants[seat] == scheduled[seat]) return entrants;
  }
  return std::nullopt;
}

v1::JobRecord BuildMatchRecord(int job, const v1::Summary& summary) {
  v1::JobRecord record = BuildJobRecord(job, summary);
  for (int seat = 0; seat < summary.players_size(); ++seat) {
    const auto count = [&](IncidentKind kind) {
      return CountIncidents(summary.players(seat), kind);
    };
    record.add_faults(count(IncidentKind::kSubstituted) + count(IncidentKind::kRejected));
    if (count(IncidentKind::kForfeited) > 0) record.add_forfeits(seat);
  }
  if (summary.forfeit().rounds_played() > 0) *record.mutable_forfeit() = summary.forfeit();
  return record;
}

}  // namespace hannan
