#pragma once

#include "server/store/ledger/scheduler.h"
#include "server/studies/tournament/tournament_schedule.h"

namespace hannan {

// Tracks a tournament's pending matches, their seatings, and the records of the finished ones.
//
// A match is void if a seat forfeits before any round counts. With `sample` it is then retried with
// a stand-in in each such seat. The ledger gets one record with the new seating immediately, and
// another with the result.
class MatchQueue {
 public:
  // Adds to the ledger any match that is finished in `matches_directory` but missing from it.
  // Returns DataLossError if a record has an invalid seating.
  static absl::StatusOr<MatchQueue> Open(const TournamentSchedule& schedule, Scheduler& scheduler,
                                         const Path& matches_directory);

  // The current seating, including any stand-ins.
  const ScheduledMatch& match(int job) const { return matches_[job]; }
  // Returns "match-JOB", or with stand-ins "match-JOB-as-" and the entrant's index for each seat.
  std::string GetMatchName(int job) const;

  // Claims and returns the lowest waiting job whose match `is_ready` accepts.
  std::optional<int> ClaimMatch(const std::function<bool(const ScheduledMatch&)>& is_ready);
  // Records the result of a claimed job, or requeues the job if it is retried with stand-ins.
  absl::Status FinishMatch(v1::JobRecord record);

  const JobRecords& finished_records() const { return finished_records_; }
  bool finished() const { return finished_records_.size() == matches_.size(); }
  // The number of waiting or running matches in which `entrant` has a seat.
  int pending_match_count(int entrant) const { return pending_match_counts_[entrant]; }
  bool may_need_stand_ins() const { return schedule_->rules().sample() > 0 && !finished(); }

 private:
  MatchQueue(const TournamentSchedule& schedule, Scheduler& scheduler);
  absl::Status RecoverResult(const Path& match_directory);
  void SetSeating(int job, std::vector<int> entrants);
  void ExcludeFromStandIns(const v1::JobRecord& record);
  std::optional<std::vector<int>> SelectStandIns(const v1::JobRecord& void_record) const;

  const TournamentSchedule* schedule_;
  Scheduler* scheduler_;
  std::vector<ScheduledMatch> matches_;
  JobRecords finished_records_, retry_records_;
  std::vector<int> pending_match_counts_;
  // Entrants that made a match void. Excluding them guarantees that retries terminate.
  std::set<int> excluded_stand_ins_;
};

// Returns the job record of `summary`, including each seat's faults and forfeit.
v1::JobRecord BuildMatchRecord(int job, const v1::Summary& summary);

}  // namespace hannan
