#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "hannan/v1/ledger.pb.h"
#include "server/store/files/files.h"

namespace hannan {

inline constexpr char kLedgerName[] = "ledger.jsonl";

// A directory's ledger.jsonl, which has a line for each finished match. Memory holds each line's
// offset and, because JSON is slow to parse, a few megabytes of the records. Thread-safe.
class Ledger {
 public:
  using Visitor = std::function<absl::Status(const v1::JobRecord&)>;

  // Visits the records in order, up to any line that a crash truncated or filled with zeros.
  static absl::Status Scan(const Path& directory, const Visitor& visit);
  // Calls Scan, and removes the lines that it skips. The caller must have locked `directory`.
  static absl::StatusOr<std::unique_ptr<Ledger>> Open(const Path& directory, const Visitor& visit);

  // The line is on the disk within about a second, or once Sync returns or the ledger is closed.
  absl::Status Append(const v1::JobRecord& record);
  absl::Status Sync();

  // Whether the job's latest record is without an error.
  bool HasSucceeded(int job) const;
  // Returns the job's latest record, or NotFoundError if it has none.
  absl::StatusOr<v1::JobRecord> Read(int job) const;
  int max_row_count() const;

 private:
  struct Line {
    std::int64_t start, bytes;
    bool failed;
    std::string packed;  // The serialized record, or empty if it is not cached.
  };

  Ledger() = default;
  void IndexLine(const v1::JobRecord& record, std::int64_t bytes);

  File file_;
  std::mutex sync_mutex_;
  mutable std::mutex mutex_;  // Guards the next six members.
  std::map<int, Line> lines_;
  std::int64_t file_bytes_ = 0;
  std::int64_t synced_bytes_ = 0;
  int max_row_count_ = 0;
  std::size_t cache_bytes_left_ = 4 << 20;
  absl::Status write_status_;
  std::jthread sync_thread_;  // Last, so that it is joined first.
};

}  // namespace hannan
