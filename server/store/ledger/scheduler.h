#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "server/store/ledger/ledger.h"
#include "server/store/ledger/spare.h"

namespace hannan {

using JobRecords = std::map<int, v1::JobRecord>;

// Assigns the numbered matches of a sweep or a tournament to threads, and records the finished ones
// in a ledger, so that a restart skips them. Thread-safe.
class Scheduler {
 public:
  // The name and content of the file that identifies a directory's schedule. Read that file through
  // FindIntactCopy.
  struct Identity {
    std::string file, content;
    std::string subdirectory = "matches";  // Holds the matches' result directories.
    // Distinguishes another schedule's content (true) from truncated content (false).
    std::function<bool(const std::string&)> is_intact = [](const std::string& text) {
      return text.ends_with('\n');
    };
  };
  enum class Records : std::uint8_t { kInMemory, kOnDisk };

  // Locks `directory`, which must be new or empty, or have this identity. If no intact copy of the
  // identity is left, the results are moved to unidentified/, and every job is queued.
  static absl::StatusOr<std::unique_ptr<Scheduler>> Open(const Path& directory,
                                                         const Identity& identity,
                                                         std::set<int> jobs,
                                                         Records records = Records::kInMemory);

  // Returns the lowest waiting job that `is_ready` accepts.
  std::optional<int> Claim(const std::function<bool(int)>& is_ready = [](int) { return true; });
  // For the last job, it returns only when the whole ledger is on the disk.
  absl::Status Finish(const v1::JobRecord& record);
  // Queues a finished job again.
  void Requeue(int job);

  int waiting_count() const;
  // With kInMemory, and only while no other thread calls Finish.
  const JobRecords& records() const { return records_; }
  Ledger& ledger() { return *ledger_; }

 private:
  Scheduler() = default;

  File lock_;
  std::unique_ptr<Ledger> ledger_;
  bool in_memory_ = true;
  mutable std::mutex mutex_;  // Guards all below.
  std::set<int> waiting_, claimed_;
  JobRecords records_;
};

// Returns a record whose rows are sorted by metric, and then by player.
v1::JobRecord BuildJobRecord(int job, const v1::Summary& summary);

}  // namespace hannan
