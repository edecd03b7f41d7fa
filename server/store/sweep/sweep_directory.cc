#include "server/store/sweep/sweep_directory.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "common/limits.h"
#include "common/text.h"
#include "server/engine/base/json.h"

namespace hannan {
namespace {

constexpr char kShardName[] = "shard.txt";

// Returns nullopt if shard.txt is truncated.
std::optional<Shard> ReadShard(const Path& directory) {
  const auto text = ReadFile(FindIntactCopy(directory / kShardName), 1 << 16);
  if (!text.ok()) return Shard();
  const auto shard = Shard::Parse(*text);
  return shard.ok() && text->ends_with('\n') ? std::optional(*shard) : std::nullopt;
}

// Adds `directory` to `seen`, and sets `lines` to the latest ledger line of each of its cells.
absl::Status CheckShard(const Path& directory, const Sweep& first, const Path& first_directory,
                        std::vector<int>& lines, std::map<int, Path>& seen) {
  HANNAN_ASSIGN_OR_RETURN(const Sweep sweep, Sweep::LoadStored(directory));
  if (sweep.plan().SerializeAsString() != first.plan().SerializeAsString()) {
    return Invalid(directory.string(), " belongs to a different sweep than ",
                   first_directory.string(), "; compare their ", kSweepPlanName);
  }
  const std::optional<Shard> stored = ReadShard(directory);
  if (!stored) {
    return Invalid((directory / kShardName).string(),
                   " is truncated; run the shard's command again");
  }
  const Shard shard = *stored;
  const Shard first_shard = ReadShard(first_directory).value_or(shard);
  if (shard.count != first_shard.count) {
    return Invalid(directory.string(), " is shard ", shard.ToString(), ", but ",
                   first_directory.string(), " is one of ", first_shard.count);
  }
  if (!seen.emplace(shard.index, directory).second) {
    return Invalid(seen[shard.index].string(), " and ", directory.string(), " are both shard ",
                   shard.ToString(), "; give it once");
  }
  const std::set<int> cells = shard.ListCells(first);
  int line = 0;
  HANNAN_RETURN_IF_ERROR(Ledger::Scan(directory, [&](const v1::JobRecord& record) {
    ++line;
    if (cells.contains(record.job())) lines[record.job()] = line;
    return absl::OkStatus();
  }));
  for (const int cell : cells) {
    if (lines[cell] == 0) {
      return Invalid(directory.string(), ", shard ", shard.ToString(),
                     ", is unfinished; run its command again");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Shard> Shard::Parse(const std::string& text) {
  const std::size_t slash = text.find('/');
  Shard shard;
  if (slash != std::string::npos && absl::SimpleAtoi(text.substr(0, slash), &shard.index) &&
      absl::SimpleAtoi(text.substr(slash + 1), &shard.count) && shard.index >= 0 &&
      shard.index < shard.count && shard.count <= limits::kMaxScheduledMatches) {
    return shard;
  }
  return Invalid("the shard ", QuoteText(text), " is not I/N with I from 0 to N - 1, such as 0/4");
}

std::set<int> Shard::ListCells(const Sweep& sweep) const {
  std::set<int> cells;
  for (int cell = index; cell < sweep.cell_count(); cell += count) cells.insert(cells.end(), cell);
  return cells;
}

absl::StatusOr<std::unique_ptr<Scheduler>> OpenSweepDirectory(const Sweep& sweep, Shard shard,
                                                              const Path& directory) {
  if (sweep.plan().has_study()) {
    return Invalid("this ", kSweepPlanName,
                   " belongs to a study; play it with hannan.sweep in Python");
  }
  const std::optional<Shard> stored = ReadShard(directory);
  std::error_code error;
  const bool has_records = std::filesystem::file_size(directory / kLedgerName, error) > 0 && !error;
  if (stored && stored->ToString() != shard.ToString() && (stored->count > 1 || has_records)) {
    return absl::AlreadyExistsError(absl::StrCat(directory.string(), " holds shard ",
                                                 stored->ToString(),
                                                 "; give each shard its own --out"));
  }
  const auto is_intact = [](const std::string& json) {
    v1::SweepPlan plan;
    return json.ends_with("}\n") && FromJson(json, plan).ok();
  };
  HANNAN_ASSIGN_OR_RETURN(
      auto scheduler,
      Scheduler::Open(directory, {kSweepPlanName, ToJson(sweep.plan(), true), "cells", is_intact},
                      shard.ListCells(sweep), Scheduler::Records::kOnDisk));
  if (shard.count > 1 || !stored) {
    HANNAN_RETURN_IF_ERROR(StoreWithSpare(directory / kShardName, shard.ToString() + "\n"));
  }
  return scheduler;
}

absl::StatusOr<SweepTotals> WriteShardOutputs(const Sweep& sweep, Shard shard, const Ledger& ledger,
                                              const LearnerFactory& learners,
                                              const Path& directory) {
  const auto scan = [&](const Ledger::Visitor& visit) -> absl::Status {
    for (int cell = shard.index; cell < sweep.cell_count(); cell += shard.count) {
      const auto record = ledger.Read(cell);
      if (absl::IsNotFound(record.status())) continue;
      HANNAN_RETURN_IF_ERROR(record.ok() ? visit(*record) : record.status());
    }
    return absl::OkStatus();
  };
  return WriteSweepOutputs(sweep, scan, ledger.max_row_count(), learners, directory);
}

absl::StatusOr<SweepTotals> MergeShards(const std::vector<Path>& directories,
                                        const LearnerFactory& learners,
                                        const Path& output_directory) {
  HANNAN_ASSIGN_OR_RETURN(const Sweep sweep, Sweep::LoadStored(directories[0]));
  std::vector<int> lines(sweep.cell_count());
  std::map<int, Path> seen;
  for (const Path& directory : directories) {
    HANNAN_RETURN_IF_ERROR(CheckShard(directory, sweep, directories[0], lines, seen));
  }
  std::vector<std::string> missing;
  const int count = ReadShard(directories[0]).value_or(Shard()).count;
  for (Shard shard{0, count}; shard.index < shard.count && missing.size() < 50; ++shard.index) {
    if (!seen.contains(shard.index)) missing.push_back(shard.ToString());
  }
  if (!missing.empty()) return Invalid("missing: shard ", absl::StrJoin(missing, ", "));
  HANNAN_ASSIGN_OR_RETURN(const auto scheduler, OpenSweepDirectory(sweep, {}, output_directory));
  Ledger& ledger = scheduler->ledger();
  for (const auto& shard : seen) {
    int line = 0;
    HANNAN_RETURN_IF_ERROR(Ledger::Scan(shard.second, [&](const v1::JobRecord& record) {
      const int cell = record.job();
      ++line;
      const bool is_latest = cell >= 0 && cell < sweep.cell_count() &&
                             cell % count == shard.first && lines[cell] == line;
      return is_latest && !ledger.HasSucceeded(cell) ? ledger.Append(record) : absl::OkStatus();
    }));
  }
  HANNAN_RETURN_IF_ERROR(ledger.Sync());
  return WriteShardOutputs(sweep, {}, ledger, learners, output_directory);
}

}  // namespace hannan
