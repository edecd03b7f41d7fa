#pragma once

#include <istream>
#include <memory>
#include <string>

#include "hannan/v1/journal.pb.h"
#include "server/store/files/files.h"

// The journal's framing, which journal.proto describes.
namespace hannan {

inline constexpr char kJournalName[] = "journal.bin";

class JournalWriter {
 public:
  // Opens the journal for appending, and truncates it to `size` bytes, which a reader must have
  // validated. Writes the file header if `size` is 0.
  static absl::StatusOr<JournalWriter> Open(const Path& path, std::int64_t size);

  // Once this returns, the record survives a crash of the process.
  absl::Status Append(const v1::JournalRecord& record);

  // After File::Sync, the appended records also survive a power failure. Thread-safe.
  std::shared_ptr<const File> file() const { return file_; }

 private:
  explicit JournalWriter(File file) : file_(std::make_shared<File>(std::move(file))) {}

  std::shared_ptr<const File> file_;
  std::string buffer_;
};

class JournalReader {
 public:
  static absl::StatusOr<JournalReader> Open(const Path& path);
  // `name` identifies the stream in error messages.
  static absl::StatusOr<JournalReader> Open(std::unique_ptr<std::istream> stream, std::string name);

  // Reads the next record. Returns false at the end of the journal, which includes a torn last
  // record, and DataLossError for any other corruption.
  absl::StatusOr<bool> Next(v1::JournalRecord& record);

  // The offset of the end of the last record read, or 0 if the file header is incomplete.
  std::int64_t valid_byte_count() const { return valid_byte_count_; }

  // Returns DataLossError with the byte offset of the corrupt record.
  absl::Status CorruptionError(const std::string& detail) const;

 private:
  JournalReader(std::unique_ptr<std::istream> stream, std::string name)
      : stream_(std::move(stream)), name_(std::move(name)) {}
  bool ReadIntoBuffer(std::size_t size);
  absl::StatusOr<bool> HandleInvalidRecord();

  std::unique_ptr<std::istream> stream_;
  std::string name_;
  std::string buffer_;
  std::int64_t valid_byte_count_ = 0;
};

}  // namespace hannan
