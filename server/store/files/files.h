#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "server/engine/base/read_file.h"

// File utilities. Every error names the path and the system's reason.
namespace hannan {

// An open file, closed on destruction and not inherited by child processes.
class File {
 public:
  // `flags` and `mode` are those of open(2).
  static absl::StatusOr<File> Open(const Path& path, int flags, int mode = 0666);

  File() = default;
  File(File&& other) noexcept { *this = std::move(other); }
  File& operator=(File&& other) noexcept;
  ~File();

  int descriptor() const { return descriptor_; }
  const Path& path() const { return path_; }

  absl::Status Write(std::string_view bytes) const;
  // Blocks until the written data is on disk.
  absl::Status Sync() const;

 private:
  int descriptor_ = -1;
  Path path_;
};

// Returns false if the path cannot be examined.
bool PathExists(const Path& path);

// Returns `path` ending in the directory's name, rather than in "/", "." or "..".
Path NormalizeDirectoryPath(const Path& path);

// Blocks until the directory entry of `path` is on disk. A new file needs this as well as Sync.
absl::Status SyncParentDirectory(const Path& path);

absl::Status MakeDirectories(const Path& path);

// The error of CheckDirectoryEmpty, which accepts a missing directory and ignores ".part" files.
absl::Status DirectoryNotEmptyError(const Path& directory);
absl::Status CheckDirectoryEmpty(const Path& directory);

// Creates the directory if necessary, and holds an exclusive lock on it until the returned File is
// destroyed. Returns AlreadyExistsError if another process holds the lock.
absl::StatusOr<File> LockDirectory(const Path& path);

// Returns the first of STEM, STEM-2, STEM-3, ..., each with `extension`, that does not exist.
Path FindUnusedPath(const std::string& stem, const std::string& extension = "");

// Replaces a file atomically. Readers see the old content or, after Commit, all of the new content,
// even after a power failure. Destruction without Commit discards the new content.
class AtomicFileWriter {
 public:
  static absl::StatusOr<AtomicFileWriter> Open(const Path& path, int mode = 0666);
  AtomicFileWriter(AtomicFileWriter&&) = default;
  ~AtomicFileWriter();

  // Append to the buffer, and call FlushIfFull periodically to bound its size.
  std::string& buffer() { return buffer_; }
  absl::Status FlushIfFull();
  absl::Status Commit();

 private:
  AtomicFileWriter(Path path, File file) : path_(std::move(path)), file_(std::move(file)) {}

  Path path_;
  File file_;
  std::string buffer_;
};

absl::Status ReplaceFile(const Path& path, std::string_view content, int mode = 0666);

}  // namespace hannan
