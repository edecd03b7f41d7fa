#pragma once

#include "server/store/ledger/scheduler.h"
#include "server/store/sweep/sweep_outputs.h"

// The directory of a spec's sweep: sweep.json, shard.txt for a shard, ledger.jsonl and the outputs.
namespace hannan {

// The cells whose number is `index` modulo `count`.
struct Shard {
  // Parses "I/N".
  static absl::StatusOr<Shard> Parse(const std::string& text);
  std::string ToString() const { return absl::StrCat(index, "/", count); }
  std::set<int> ListCells(const Sweep& sweep) const;

  int index = 0;
  int count = 1;
};

absl::StatusOr<std::unique_ptr<Scheduler>> OpenSweepDirectory(const Sweep& sweep, Shard shard,
                                                              const Path& directory);

// Calls WriteSweepOutputs for the shard's cells in `ledger`.
absl::StatusOr<SweepTotals> WriteShardOutputs(const Sweep& sweep, Shard shard, const Ledger& ledger,
                                              const LearnerFactory& learners,
                                              const Path& directory);

// Merges all shards of one sweep into `output_directory`. The error names any shard that is
// missing, unfinished, duplicated or of another sweep.
absl::StatusOr<SweepTotals> MergeShards(const std::vector<Path>& directories,
                                        const LearnerFactory& learners,
                                        const Path& output_directory);

}  // namespace hannan
