#pragma once

#include "server/store/sweep/sweep.h"

namespace hannan {

// The files that are derived from a sweep's records.
inline constexpr char kStudyTableName[] = "table.csv";
inline constexpr char kSweepFailuresName[] = "failed.csv";
inline constexpr char kSweepReportName[] = "report.html";

struct SweepTotals {
  int finished_count = 0;    // Includes the failed cells.
  int unsettled_count = 0;   // The cells in which some replica did not settle.
  std::string known_faults;  // See Sweep::DescribeKnownFaults.
  absl::Status failures;     // Lists the failed cells, if there are any.
};

// Writes report.html, sweep.csv or a study's table.csv, and failed.csv if any cell failed.
// `max_row_count` is that of any record. Without curves, it holds one record in memory at a time.
absl::StatusOr<SweepTotals> WriteSweepOutputs(const Sweep& sweep, const CellScan& scan,
                                              int max_row_count, const LearnerFactory& learners,
                                              const Path& directory);

}  // namespace hannan
