#pragma once

#include "server/engine/match/match.h"

namespace hannan {

struct ReplayOptions {
  Path directory;                          // The result directory, which is not modified.
  std::vector<std::string> extra_metrics;  // Metric groups to add, named as in a spec.
  Path output_directory;                   // Optional: a new directory for the recomputed results.
  Path csv_path;                           // Optional: a new file for the data of every round.
  LearnerFactory learners;
  // Called after each round. An error stops the replay.
  std::function<absl::Status(int rounds_played, int rounds)> progress;
};

struct ReplayResult {
  int rounds_played, rounds;
  bool has_all_results;  // False if only a prefix of metrics.csv could be compared.
  // Empty, or the faults of an earlier release that the stored results may come from.
  std::string faults;
  // Whether a fault did change the results, and `output_directory` has the corrected ones.
  bool corrected = false;
};

// Replays a stored match up to its last played round. Returns DataLossError if the stored results
// differ from the recomputed ones, unless a known fault explains the difference and the corrected
// results were written to `output_directory`.
absl::StatusOr<ReplayResult> ReplayAndVerify(const ReplayOptions& options);

}  // namespace hannan
