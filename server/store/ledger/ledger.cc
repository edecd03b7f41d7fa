#include "server/store/ledger/ledger.h"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>

#include "common/status.h"
#include "server/engine/base/json.h"

namespace hannan {
namespace {

// `visit` also gets the length of the line.
absl::Status ScanLines(
    const Path& path,
    const std::function<absl::Status(const v1::JobRecord&, std::int64_t)>& visit) {
  std::ifstream in(path);
  int number = 1;
  for (std::string line; std::getline(in, line) && !in.eof(); ++number) {
    if (line.contains('\0')) break;
    v1::JobRecord record;
    if (!FromJson(line, record).ok()) {
      return absl::DataLossError(absl::StrCat(
          path.string(), ":", number, ": damaged; delete this line to play its match again"));
    }
    HANNAN_RETURN_IF_ERROR(visit(record, std::ssize(line) + 1));
  }
  return in.bad() ? FileError("read", path) : absl::OkStatus();
}

}  // namespace

absl::Status Ledger::Scan(const Path& directory, const Visitor& visit) {
  return ScanLines(directory / kLedgerName,
                   [&](const v1::JobRecord& record, std::int64_t) { return visit(record); });
}

absl::StatusOr<std::unique_ptr<Ledger>> Ledger::Open(const Path& directory, const Visitor& visit) {
  const Path path = directory / kLedgerName;
  std::unique_ptr<Ledger> ledger(new Ledger());
  HANNAN_ASSIGN_OR_RETURN(ledger->file_, File::Open(path, O_RDWR | O_CREAT | O_APPEND));
  HANNAN_RETURN_IF_ERROR(ScanLines(path, [&](const v1::JobRecord& record, std::int64_t bytes) {
    ledger->IndexLine(record, bytes);
    return visit(record);
  }));
  if (::ftruncate(ledger->file_.descriptor(), ledger->file_bytes_) != 0) {
    return FileError("write", path);
  }
  HANNAN_RETURN_IF_ERROR(ledger->Sync());  // A killed process may have left lines in the cache.
  HANNAN_RETURN_IF_ERROR(SyncParentDirectory(path));
  ledger->sync_thread_ = std::jthread([self = ledger.get()](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any timer;
    for (bool last = false; !last;) {
      last = timer.wait_for(lock, stop, std::chrono::seconds(1),
                            [&] { return stop.stop_requested(); });
      self->Sync().IgnoreError();  // The next Append or Sync returns it.
    }
  });
  return ledger;
}

void Ledger::IndexLine(const v1::JobRecord& record, std::int64_t bytes) {
  lines_[record.job()] = {file_bytes_, bytes, !record.error().empty()};
  file_bytes_ += bytes;
  max_row_count_ = std::max(max_row_count_, record.rows_size());
}

absl::Status Ledger::Append(const v1::JobRecord& record) {
  const std::string line = ToJson(record, false) + "\n";
  std::string packed = record.SerializeAsString();
  const std::scoped_lock lock(mutex_);
  if (write_status_.ok()) write_status_ = file_.Write(line);  // Nothing may follow a partial line.
  if (!write_status_.ok()) return write_status_;
  IndexLine(record, std::ssize(line));
  if (packed.size() <= cache_bytes_left_) {
    cache_bytes_left_ -= packed.size();
    lines_[record.job()].packed = std::move(packed);
  }
  return absl::OkStatus();
}

absl::Status Ledger::Sync() {
  const std::scoped_lock sync_lock(sync_mutex_);
  std::unique_lock lock(mutex_);
  if (std::exchange(synced_bytes_, file_bytes_) == file_bytes_) return write_status_;
  lock.unlock();  // Other threads may append during the sync.
  const absl::Status status = file_.Sync();
  lock.lock();
  write_status_.Update(status);
  return write_status_;
}

bool Ledger::HasSucceeded(int job) const {
  const std::scoped_lock lock(mutex_);
  const auto found = lines_.find(job);
  return found != lines_.end() && !found->second.failed;
}

absl::StatusOr<v1::JobRecord> Ledger::Read(int job) const {
  std::unique_lock lock(mutex_);
  const auto found = lines_.find(job);
  if (found == lines_.end()) {
    return absl::NotFoundError(absl::StrCat("job ", job, " has no record"));
  }
  const Line line = found->second;
  lock.unlock();
  v1::JobRecord record;
  if (!line.packed.empty() && record.ParseFromString(line.packed)) return record;
  std::string text(line.bytes, '\0');
  if (::pread(file_.descriptor(), text.data(), text.size(), line.start) < 0) {
    return FileError("read", file_.path());
  }
  if (FromJson(text, record).ok() && record.job() == job) return record;
  return absl::DataLossError(file_.path().string() + " was changed while in use; start again");
}

int Ledger::max_row_count() const {
  const std::scoped_lock lock(mutex_);
  return max_row_count_;
}

}  // namespace hannan
