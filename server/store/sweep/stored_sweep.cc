#include "server/store/sweep/stored_sweep.h"

#include <cstdio>

#include "server/engine/base/json.h"
#include "server/store/ledger/spare.h"
#include "server/store/sweep/curves.h"
#include "server/store/sweep/sweep_outputs.h"

namespace hannan {

absl::StatusOr<StoredSweep> StoredSweep::Open(const Path& directory, bool is_writable,
                                              LearnerFactory learners) {
  StoredSweep stored;
  stored.directory_ = directory;
  stored.learners_ = learners;
  if (is_writable) {
    auto lock = LockDirectory(directory);
    if (absl::IsAlreadyExists(lock.status())) {
      return Invalid("another call is playing a sweep in ", directory.string());
    }
    HANNAN_ASSIGN_OR_RETURN(stored.lock_, std::move(lock));
    if (CheckDirectoryEmpty(directory).ok()) return stored;
  }
  auto sweep = Sweep::LoadStored(directory);
  std::error_code ignored;
  const bool has_plan = std::filesystem::exists(directory / kSweepPlanName, ignored);
  if (is_writable && (sweep.ok() ? !sweep->plan().has_study() : !has_plan)) {
    return Invalid(directory.string(), " holds something other than a study; give another `out`");
  }
  HANNAN_ASSIGN_OR_RETURN(stored.sweep_, std::move(sweep));
  HANNAN_RETURN_IF_ERROR(stored.ReadRecords());
  return stored;
}

absl::Status StoredSweep::ReadRecords() {
  const v1::SweepPlan& plan = sweep_->plan();
  std::map<std::pair<int, std::string>, int> value_indices;  // By axis and label.
  for (int a = 0; a < plan.axes_size(); ++a) {
    for (int k = 0; k < plan.axes(a).values_size(); ++k) {
      value_indices[{a, plan.axes(a).values(k)}] = k;
    }
  }
  // Returns -1 for a cell that has left the grid.
  const auto find_cell = [&](const auto& labels) {
    int cell = 0;
    for (int a = 0; a < plan.axes_size(); ++a) {
      const auto found = value_indices.find({a, a < labels.size() ? labels[a] : ""});
      if (found == value_indices.end() || labels.size() != plan.axes_size()) return -1;
      cell = cell * plan.axes(a).values_size() + found->second;
    }
    return cell;
  };
  HANNAN_RETURN_IF_ERROR(Ledger::Scan(directory_, [&](const v1::JobRecord& record) {
    const int cell = plan.has_study() ? find_cell(record.study_cell().labels()) : record.job();
    if (cell >= 0 && cell < sweep_->cell_count()) records_[cell] = record.SerializeAsString();
    max_row_count_ = std::max(max_row_count_, record.rows_size());
    return absl::OkStatus();
  }));
  return ScanCells([&](const v1::JobRecord& record) -> absl::Status {
    HANNAN_ASSIGN_OR_RETURN(const auto estimates, estimator_.AddCell(*sweep_, record));
    final_estimates_.append_range(estimates);
    return absl::OkStatus();
  });
}

absl::Status StoredSweep::ScanCells(const Ledger::Visitor& visit) const {
  v1::JobRecord record;
  for (const auto& [cell, bytes] : records_) {
    std::ignore = record.ParseFromString(bytes);
    record.set_job(cell);
    HANNAN_RETURN_IF_ERROR(visit(record));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::SweepDescription> StoredSweep::Describe() const {
  v1::SweepDescription description;
  if (!sweep_) return description;
  *description.mutable_plan() = sweep_->plan();
  description.mutable_plan()->clear_files();
  description.set_seed(sweep_->seed());
  description.mutable_metrics()->Assign(estimator_.metrics().begin(), estimator_.metrics().end());
  HANNAN_RETURN_IF_ERROR(ScanCells([&](const v1::JobRecord& record) {
    v1::SweepDescription::Cell& cell = *description.add_cells();
    cell.set_index(record.job());
    cell.set_error(record.error());
    cell.set_seed(sweep_->GetSeed(record));
    cell.set_fingerprint(record.study_cell().fingerprint());
    return absl::OkStatus();
  }));
  HANNAN_ASSIGN_OR_RETURN(
      *description.mutable_known_faults(),
      sweep_->DescribeKnownFaults(std::bind_front(&StoredSweep::ScanCells, this), learners_));
  return description;
}

absl::StatusOr<std::vector<Estimate>> StoredSweep::ListCurves() const {
  std::vector<Estimate> curves;
  HANNAN_RETURN_IF_ERROR(ScanCells([&](const v1::JobRecord& record) -> absl::Status {
    HANNAN_ASSIGN_OR_RETURN(const auto estimates, estimator_.ListCurves(record));
    curves.append_range(estimates);
    return absl::OkStatus();
  }));
  return curves;
}

absl::Status StoredSweep::WriteOutputs(const Path& directory) const {
  if (!sweep_ || study_) return Invalid("open ", directory_.string(), " again to read its cells");
  return WriteSweepOutputs(*sweep_, std::bind_front(&StoredSweep::ScanCells, this), max_row_count_,
                           learners_, directory)
      .status();
}

absl::StatusOr<int> StoredSweep::BeginStudy(v1::SweepPlan plan) {
  if (lock_.descriptor() < 0 || study_) {
    return Invalid("a study begins once, in a directory that was opened as writable");
  }
  if (!plan.has_study() || plan.axes().empty()) return Invalid("the plan needs `study` and `axes`");
  plan.set_version(kSweepVersion);
  plan.set_curves(true);
  HANNAN_ASSIGN_OR_RETURN(Sweep study, Sweep::FromPlan(plan, directory_ / kSweepPlanName));
  std::error_code ignored;
  for (const char* name : {kStudyTableName, kSweepFailuresName, kSweepReportName}) {
    std::filesystem::remove(directory_ / name, ignored);
  }
  int archive_number = 0;
  if (!final_estimates_.empty() &&
      sweep_->plan().study().engine_release() != plan.study().engine_release()) {
    HANNAN_ASSIGN_OR_RETURN(archive_number, ArchiveCells());
  }
  HANNAN_RETURN_IF_ERROR(StoreWithSpare(directory_ / kSweepPlanName, ToJson(plan, true)));
  HANNAN_ASSIGN_OR_RETURN(
      ledger_, Ledger::Open(directory_, [](const v1::JobRecord&) { return absl::OkStatus(); }));
  study_ = std::move(study);
  return archive_number;
}

absl::StatusOr<int> StoredSweep::ArchiveCells() const {
  int number = 0;
  Path archive;
  std::error_code ignored;
  do {
    archive = directory_ / "superseded" / absl::StrCat(++number);
  } while (std::filesystem::exists(archive, ignored));
  HANNAN_RETURN_IF_ERROR(StoreWithSpare(archive / kSweepPlanName, ToJson(sweep_->plan(), true)));
  if (std::rename((directory_ / kLedgerName).c_str(), (archive / kLedgerName).c_str()) != 0) {
    return FileError("move", directory_ / kLedgerName);
  }
  HANNAN_RETURN_IF_ERROR(SyncParentDirectory(archive / kLedgerName));
  HANNAN_RETURN_IF_ERROR(SyncParentDirectory(directory_ / kLedgerName));
  return number;
}

absl::Status StoredSweep::AppendCell(v1::JobRecord record) {
  if (!study_) return Invalid("a study must begin before a cell is appended");
  if (record.job() < 0 || record.job() >= study_->cell_count()) {
    return Invalid("expected `job` from 0 to ", study_->cell_count() - 1, ", got ", record.job());
  }
  HANNAN_ASSIGN_OR_RETURN(const std::vector<CurvePoint> points, UnpackCurves(record));
  if (record.error().empty() && (points.empty() || !record.has_seed() || record.replicas() < 1)) {
    return Invalid("the record needs `error`, or else `curves`, `seed` and `replicas`");
  }
  auto& labels = *record.mutable_study_cell()->mutable_labels();
  labels.Clear();
  for (const int index : study_->GetValueIndices(record.job())) {
    labels.Add(std::string(study_->plan().axes(labels.size()).values(index)));
  }
  record.clear_rows();
  for (const CurvePoint& point : points) {
    if (point.round != points.back().round) continue;
    v1::JobRecord::Row& row = *record.add_rows() = record.curves().series(point.series);
    *row.mutable_statistics() = ToMessage(point.statistics);
  }
  HANNAN_RETURN_IF_ERROR(ledger_->Append(record));
  return ledger_->Sync();
}

}  // namespace hannan
