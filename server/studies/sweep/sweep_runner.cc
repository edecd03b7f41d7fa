#include "server/studies/sweep/sweep_runner.h"

#include <thread>

#include "absl/cleanup/cleanup.h"
#include "common/text.h"
#include "server/engine/base/resource_limits.h"
#include "server/engine/match/match.h"
#include "server/service/loop/signals.h"
#include "server/store/journal/journal.h"
#include "server/store/results/known_faults.h"
#include "server/store/results/result_writer.h"
#include "server/store/results/summary.h"
#include "server/store/sweep/curves.h"
#include "server/studies/process/child_process.h"

namespace hannan {
namespace {

// Admits cells in order of arrival: each when its memory is available, or when no other runs.
class MemoryBudget {
 public:
  class Reservation {
   public:
    Reservation(MemoryBudget& memory, double bytes) : memory_(memory), bytes_(std::llround(bytes)) {
      const std::scoped_lock queue_lock(memory.queue_mutex_);
      std::unique_lock lock(memory.mutex_);
      memory.freed_.wait(
          lock, [&] { return memory.used_ == 0 || memory.used_ + bytes_ <= memory.capacity_; });
      memory.used_ += bytes_;
    }
    Reservation(const Reservation&) = delete;
    ~Reservation() {
      const std::scoped_lock lock(memory_.mutex_);
      memory_.used_ -= bytes_;
      memory_.freed_.notify_one();
    }

    // Returns the number of cells of this size that fit in memory.
    long long CountFittingCells() const {
      return std::max(1LL, memory_.capacity_ / std::max(bytes_, 1LL));
    }

   private:
    MemoryBudget& memory_;
    long long bytes_;
  };

 private:
  // The rest is for the games, the threads and the program itself.
  const long long capacity_ = std::llround(0.8 * GetAvailableMemoryBytes());
  std::mutex queue_mutex_, mutex_;
  std::condition_variable freed_;
  long long used_ = 0;
};

Path GetCellDirectory(int cell, const Path& sweep_directory) {
  return sweep_directory / "cells" / absl::StrCat(cell);
}

absl::StatusOr<v1::Summary> SimulateCell(const Plan& plan, int threads, const Sinks& sinks) {
  HANNAN_ASSIGN_OR_RETURN(MatchResult match_result,
                          Simulate(plan, threads, [](int) { return CheckSignals(); }, sinks));
  HANNAN_RETURN_IF_ERROR(match_result.outcome);
  return std::move(match_result.summary);
}

// Plays a cell that has programs to start, with `hannan run` in a child process.
absl::Status RunInChild(const Plan& plan, const Path& directory) {
  std::error_code ignored;
  const std::string out = std::filesystem::absolute(directory, ignored);
  const std::string start = std::filesystem::absolute(plan.source().directory / ".", ignored);
  // A spec in the cell's own directory would mark the match as begun.
  const std::string input = out + ".input";
  const absl::Cleanup remove_input = [&] { std::filesystem::remove_all(input, ignored); };
  HANNAN_RETURN_IF_ERROR(StoreSpec(plan, input));
  HANNAN_ASSIGN_OR_RETURN(const auto run,
                          ChildProcess::Start({"hannan", "run", input + "/spec.yaml", "--out", out,
                                               "--start-in", start, "--quiet"},
                                              {}, {}));
  while (!run->GetExitDescription()) {
    HANNAN_RETURN_IF_ERROR(CheckSignals());
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return absl::AbortedError("`hannan run` " + run->GetExitDescription().value_or(""));
}

absl::StatusOr<v1::Summary> PlayInDirectory(const Plan& plan, int threads, const Path& directory) {
  if (const auto complete = LoadSummaryIfComplete(directory)) return *complete;
  std::error_code ignored;
  // Only a journal can resume a match.
  if (!std::filesystem::exists(directory / kJournalName, ignored)) {
    std::filesystem::remove_all(directory, ignored);
  }
  if (CheckSimulable(plan).ok()) {
    HANNAN_ASSIGN_OR_RETURN(const auto sink, ResultWriter::Create(plan, directory));
    return SimulateCell(plan, threads, {sink.get()});
  }
  const absl::Status match_result = RunInChild(plan, directory);
  if (const auto complete = LoadSummaryIfComplete(directory)) return *complete;
  const auto summary = LoadSummary(directory);
  if (summary.ok() && !summary->reason().empty()) return absl::AbortedError(summary->reason());
  return match_result.ok() ? absl::DataLossError(directory.string() + " lacks some results")
                           : match_result;
}

absl::StatusOr<v1::JobRecord> PlayCell(const Sweep& sweep, int cell, const SweepOptions& options,
                                       int concurrency, MemoryBudget& memory,
                                       const Path& directory) {
  HANNAN_ASSIGN_OR_RETURN(const PlanPtr plan, sweep.CreateCellPlan(cell, options.learners));
  if (sweep.plan().version() == 1) HANNAN_RETURN_IF_ERROR(CheckContinuable(*plan));
  for (int i = 0; i < plan->seat_count(); ++i) {
    if (plan->seat(i).occupant == Occupant::kExternal) {
      return Invalid("a sweep cannot wait for an `external` seat; give it a `command`");
    }
  }
  const MemoryBudget::Reservation reservation(memory, plan->EstimateMemoryBytes());
  HANNAN_RETURN_IF_ERROR(CheckSignals());
  const auto threads = static_cast<int>(
      options.threads / std::min<long long>(concurrency, reservation.CountFittingCells()));
  v1::JobRecord::Curves curves;
  CurveRecorder recorder(*plan, curves);
  const bool has_curves = sweep.plan().curves();
  v1::Summary summary;
  if (!options.keep_directories && CheckSimulable(*plan).ok()) {
    HANNAN_ASSIGN_OR_RETURN(summary,
                            SimulateCell(*plan, threads, has_curves ? Sinks{&recorder} : Sinks{}));
  } else {
    HANNAN_ASSIGN_OR_RETURN(summary,
                            PlayInDirectory(*plan, threads, GetCellDirectory(cell, directory)));
    if (has_curves) {
      HANNAN_RETURN_IF_ERROR(recorder.ReadMetricsCsv(GetCellDirectory(cell, directory)));
    }
  }
  v1::JobRecord record = BuildJobRecord(cell, summary);
  record.set_seed(summary.seed());
  record.set_replicas(summary.replicas());
  if (has_curves) *record.mutable_curves() = std::move(curves);
  return record;
}

absl::Status RecordFailure(int cell, const absl::Status& error, Scheduler& scheduler) {
  v1::JobRecord failure;
  failure.set_job(cell);
  failure.set_error(SanitizeText(std::string(error.message()), 2000));
  if (!scheduler.ledger().HasSucceeded(cell)) return scheduler.Finish(failure);
  // The cell keeps its earlier record.
  return absl::AbortedError(
      absl::StrCat("cell ", cell, " cannot be played again for its directory: ", failure.error()));
}

void RequeueCellsWithoutDirectories(const Sweep& sweep, Shard shard, const Path& directory,
                                    Scheduler& scheduler) {
  for (const int cell : shard.ListCells(sweep)) {
    if (!LoadSummaryIfComplete(GetCellDirectory(cell, directory))) scheduler.Requeue(cell);
  }
}

absl::Status PlayCells(const Sweep& sweep, const SweepOptions& options, const Path& directory,
                       Scheduler& scheduler) {
  const int total_count = scheduler.waiting_count();
  const int concurrency = std::min(options.threads, total_count);
  MemoryBudget memory;
  std::mutex mutex;  // Guards the next two variables.
  int finished_count = 0;
  absl::Status stop_status;
  ThreadPool(options.threads).ParallelFor(concurrency, [&](Index /*worker*/) {
    while (const std::optional<int> cell = scheduler.Claim()) {
      const auto record = PlayCell(sweep, *cell, options, concurrency, memory, directory);
      absl::Status status = record.ok() ? scheduler.Finish(*record) : CheckSignals();
      if (status.ok() && !record.ok()) status = RecordFailure(*cell, record.status(), scheduler);
      const std::scoped_lock lock(mutex);
      stop_status.Update(status);
      if (++finished_count < total_count) stop_status.Update(CheckSignals());
      if (!stop_status.ok()) return;
      options.on_progress(finished_count, total_count);
    }
  });
  stop_status.Update(scheduler.ledger().Sync());
  return stop_status;
}

}  // namespace

absl::StatusOr<SweepOutcome> PlaySweep(const Sweep& sweep, Shard shard, const Path& directory,
                                       const SweepOptions& options) {
  HANNAN_ASSIGN_OR_RETURN(const auto scheduler, OpenSweepDirectory(sweep, shard, directory));
  if (options.keep_directories) RequeueCellsWithoutDirectories(sweep, shard, directory, *scheduler);
  const int waiting_count = scheduler->waiting_count();
  const absl::Status stop_status = PlayCells(sweep, options, directory, *scheduler);
  HANNAN_ASSIGN_OR_RETURN(
      const SweepTotals totals,
      WriteShardOutputs(sweep, shard, scheduler->ledger(), options.learners, directory));
  if (stop_status.ok()) return SweepOutcome{waiting_count, totals};
  return absl::Status(stop_status.code(),
                      absl::StrCat(stop_status.message(), ". ", directory.string(), " has ",
                                   FormatCount(totals.finished_count, "cell"),
                                   " so far; run the same command to resume"));
}

}  // namespace hannan
