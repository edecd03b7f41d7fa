#pragma once

#include "server/store/sweep/sweep_directory.h"

namespace hannan {

struct SweepOptions {
  LearnerFactory learners;
  int threads = 1;
  bool keep_directories = false;  // Whether every cell gets a result directory.
  // Called by one thread at a time.
  std::function<void(int finished_count, int total_count)> on_progress;
};

struct SweepOutcome {
  int played_count;  // The cells of this run.
  SweepTotals totals;
};

// Plays the cells that `directory` lacks, as many at once as threads and memory allow, and writes
// the outputs. After an error or a signal, the outputs have the cells that are finished.
absl::StatusOr<SweepOutcome> PlaySweep(const Sweep& sweep, Shard shard, const Path& directory,
                                       const SweepOptions& options);

}  // namespace hannan
