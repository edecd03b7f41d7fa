#include "server/store/ledger/scheduler.h"

#include "common/limits.h"
#include "common/status.h"
#include "server/engine/model/metric.h"

namespace hannan {
namespace {

// Keeps, but stops using, results that may belong to another seed or spec.
absl::Status MoveToUnidentified(const Path& directory, const Scheduler::Identity& identity) {
  const Path destination = FindUnusedPath(directory / "unidentified");
  HANNAN_RETURN_IF_ERROR(MakeDirectories(destination));
  for (const std::string& name : {identity.subdirectory, std::string(kLedgerName)}) {
    if (::rename((directory / name).c_str(), (destination / name).c_str()) != 0 &&
        errno != ENOENT) {
      return FileError("move", directory / name);
    }
  }
  HANNAN_RETURN_IF_ERROR(SyncParentDirectory(destination / kLedgerName));
  return SyncParentDirectory(directory / kLedgerName);
}

absl::Status CheckAndStoreIdentity(const Path& directory, const Scheduler::Identity& identity) {
  const auto stored =
      ReadFile(FindIntactCopy(directory / identity.file), 2 * limits::kMaxGameFileBytes);
  std::error_code ignored;
  if (!stored.ok()) {
    HANNAN_RETURN_IF_ERROR(CheckDirectoryEmpty(directory));
  } else if (*stored != identity.content) {
    const bool has_ledger = std::filesystem::exists(directory / kLedgerName, ignored);
    if (has_ledger ? identity.is_intact(*stored) : !stored->empty()) {
      return absl::AlreadyExistsError(
          absl::StrCat(directory.string(), " holds different matches (see its ", identity.file,
                       "), and results are never overwritten; use the same input to resume, or "
                       "choose another --out"));
    }
    if (has_ledger) HANNAN_RETURN_IF_ERROR(MoveToUnidentified(directory, identity));
  }
  return StoreWithSpare(directory / identity.file, identity.content);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Scheduler>> Scheduler::Open(const Path& directory,
                                                           const Identity& identity,
                                                           std::set<int> jobs, Records records) {
  std::unique_ptr<Scheduler> scheduler(new Scheduler());
  HANNAN_ASSIGN_OR_RETURN(scheduler->lock_, LockDirectory(directory));
  HANNAN_RETURN_IF_ERROR(CheckAndStoreIdentity(directory, identity));
  scheduler->in_memory_ = records == Records::kInMemory;
  const auto keep_record = [&](const v1::JobRecord& record) {
    if (scheduler->in_memory_ && jobs.contains(record.job())) {
      scheduler->records_[record.job()] = record;
    }
    return absl::OkStatus();
  };
  HANNAN_ASSIGN_OR_RETURN(scheduler->ledger_, Ledger::Open(directory, keep_record));
  std::erase_if(scheduler->records_,
                [](const auto& entry) { return !entry.second.error().empty(); });
  std::erase_if(jobs, [&](int job) { return scheduler->ledger_->HasSucceeded(job); });
  scheduler->waiting_ = std::move(jobs);
  return scheduler;
}

std::optional<int> Scheduler::Claim(const std::function<bool(int)>& is_ready) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(waiting_, is_ready);
  if (found == waiting_.end()) return std::nullopt;
  return *claimed_.insert(waiting_.extract(found)).position;
}

absl::Status Scheduler::Finish(const v1::JobRecord& record) {
  const absl::Status append_status = ledger_->Append(record);
  const std::scoped_lock lock(mutex_);
  if (in_memory_) records_[record.job()] = record;
  claimed_.erase(record.job());
  return waiting_.empty() && claimed_.empty() ? ledger_->Sync() : append_status;
}

void Scheduler::Requeue(int job) {
  const std::scoped_lock lock(mutex_);
  waiting_.insert(job);
}

int Scheduler::waiting_count() const {
  const std::scoped_lock lock(mutex_);
  return static_cast<int>(waiting_.size());
}

v1::JobRecord BuildJobRecord(int job, const v1::Summary& summary) {
  v1::JobRecord record;
  record.set_job(job);
  record.set_seconds(summary.play_seconds());
  for (int player = kWholeGame; player < summary.players_size(); ++player) {
    for (const auto& [metric, statistics] :
         player == kWholeGame ? summary.metrics() : summary.players(player).metrics()) {
      v1::JobRecord::Row& row = *record.add_rows();
      row.set_metric(metric);
      if (player != kWholeGame) row.set_player(player);
      *row.mutable_statistics() = statistics;
    }
  }
  std::sort(record.mutable_rows()->pointer_begin(), record.mutable_rows()->pointer_end(),
            [](const auto* a, const auto* b) {
              return a->metric() != b->metric() ? a->metric() < b->metric()
                                                : a->player() < b->player();
            });
  return record;
}

}  // namespace hannan
