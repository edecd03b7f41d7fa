#pragma once

#include <optional>

#include "hannan/v1/library.pb.h"
#include "server/store/sweep/estimates.h"

namespace hannan {

// A sweep directory for the C interface. It reads any sweep, and appends to a study. The reading
// methods return what the directory held when it was opened.
class StoredSweep {
 public:
  // With `is_writable`, locks the directory, which must be new, be empty or hold a study.
  static absl::StatusOr<StoredSweep> Open(const Path& directory, bool is_writable,
                                          LearnerFactory learners);

  absl::StatusOr<v1::SweepDescription> Describe() const;
  const std::vector<Estimate>& final_estimates() const { return final_estimates_; }
  absl::StatusOr<std::vector<Estimate>> ListCurves() const;
  absl::Status WriteOutputs(const Path& directory) const;

  // Stores a study's plan, and deletes the outdated outputs. If cells of another engine release are
  // stored, first moves them to superseded/N and returns N; otherwise returns 0.
  absl::StatusOr<int> BeginStudy(v1::SweepPlan plan);
  // Adds the labels of `job` and the last round's rows to the record. Returns once it is on disk.
  absl::Status AppendCell(v1::JobRecord record);

 private:
  StoredSweep() = default;
  absl::Status ReadRecords();
  absl::Status ScanCells(const Ledger::Visitor& visit) const;
  absl::StatusOr<int> ArchiveCells() const;

  Path directory_;
  LearnerFactory learners_;
  std::optional<Sweep> sweep_;          // Absent for a new study.
  std::map<int, std::string> records_;  // By cell. They are serialized to save memory.
  int max_row_count_ = 0;
  Estimator estimator_;
  std::vector<Estimate> final_estimates_;

  File lock_;
  std::optional<Sweep> study_;  // BeginStudy sets this and the ledger.
  std::unique_ptr<Ledger> ledger_;
};

}  // namespace hannan
