#include "server/studies/tournament/match_reset.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "common/status.h"

namespace hannan {
namespace {

// Returns the directories in `matches_directory` by job. A job with stand-ins has several.
std::multimap<int, Path> ListMatchDirectories(const Path& matches_directory) {
  std::multimap<int, Path> directories;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(matches_directory, ignored)) {
    const std::vector<std::string> parts = absl::StrSplit(entry.path().filename().string(), '-');
    if (int job = 0; parts.size() > 1 && parts[0] == "match" && absl::SimpleAtoi(parts[1], &job)) {
      directories.emplace(job, entry.path());
    }
  }
  return directories;
}

// Returns the ledger record that makes the job of `previous` wait again.
v1::JobRecord BuildResetRecord(const ScheduledMatch& match, const v1::JobRecord& previous,
                               const std::set<int>& changed) {
  v1::JobRecord record;
  record.set_job(previous.job());
  if (std::ranges::none_of(match.entrants, [&](int e) { return changed.contains(e); })) {
    // Only a stand-in has changed, so the seating and the forfeits that caused it remain.
    *record.mutable_entrants() = previous.entrants();
    *record.mutable_faults() = previous.faults();
  }
  const bool was_finished = !previous.rows().empty() || !previous.forfeits().empty();
  for (int seat = 0; seat < std::ssize(match.entrants); ++seat) {
    const bool replaced =
        seat < previous.entrants_size() && previous.entrants(seat) != match.entrants[seat];
    const bool attended =
        was_finished && !replaced && !std::ranges::contains(previous.forfeits(), seat);
    if (!changed.contains(match.entrants[seat]) &&
        (attended || std::ranges::contains(previous.excused_seats(), seat))) {
      record.add_excused_seats(seat);
    }
  }
  return record;
}

}  // namespace

absl::StatusOr<int> ResetMatches(const TournamentSchedule& schedule, const std::set<int>& entrants,
                                 const Path& output_directory, Scheduler& scheduler) {
  const std::multimap<int, Path> directories = ListMatchDirectories(output_directory / "matches");
  const Path archive = FindUnusedPath(output_directory / "superseded");
  const auto has_changed = [&](int e) { return entrants.contains(e); };
  std::vector<v1::JobRecord> reset_records;
  int match_count = 0;
  for (int job = 0; job < std::ssize(schedule.matches()); ++job) {
    const ScheduledMatch& match = schedule.matches()[job];
    const auto previous = scheduler.records().find(job);
    const bool recorded = previous != scheduler.records().end();
    if (std::ranges::none_of(match.entrants, has_changed) &&
        !(recorded && std::ranges::any_of(previous->second.entrants(), has_changed))) {
      continue;
    }
    if (recorded) reset_records.push_back(BuildResetRecord(match, previous->second, entrants));
    if (recorded || directories.contains(job)) ++match_count;
    for (auto [entry, end] = directories.equal_range(job); entry != end; ++entry) {
      const Path& directory = entry->second;
      HANNAN_RETURN_IF_ERROR(MakeDirectories(archive));
      if (::rename(directory.c_str(), (archive / directory.filename()).c_str()) != 0) {
        return FileError("move", directory);
      }
    }
  }
  // MatchQueue::Open would recover a result from a match directory that a power failure restored.
  if (!directories.empty()) {
    HANNAN_RETURN_IF_ERROR(SyncParentDirectory(directories.begin()->second));
  }
  for (const v1::JobRecord& record : reset_records) {
    HANNAN_RETURN_IF_ERROR(scheduler.Finish(record));
  }
  HANNAN_RETURN_IF_ERROR(scheduler.ledger().Sync());
  return match_count;
}

}  // namespace hannan
