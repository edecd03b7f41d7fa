#include "server/store/files/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <vector>

#include "common/status.h"

namespace hannan {

absl::StatusOr<File> File::Open(const Path& path, int flags, int mode) {
  File file;
  file.path_ = path;
  file.descriptor_ = ::open(path.c_str(), flags | O_CLOEXEC, mode);
  if (file.descriptor_ < 0) return FileError((flags & O_CREAT) != 0 ? "write" : "open", path);
  return file;
}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  path_.swap(other.path_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

absl::Status File::Write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0) return FileError("write", path_);
    bytes.remove_prefix(written);
  }
  return absl::OkStatus();
}

absl::Status File::Sync() const {
  return ::fdatasync(descriptor_) == 0 ? absl::OkStatus() : FileError("write", path_);
}

bool PathExists(const Path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

Path NormalizeDirectoryPath(const Path& path) {
  Path normalized = (path / "").lexically_normal().parent_path();
  if (normalized.has_filename() && normalized.filename() != "." && normalized.filename() != "..") {
    return normalized;
  }
  std::error_code ignored;
  return (std::filesystem::absolute(path, ignored) / "").lexically_normal().parent_path();
}

absl::Status SyncParentDirectory(const Path& path) {
  const Path parent = NormalizeDirectoryPath(path).parent_path() / ".";
  // Some file systems cannot sync a directory, and the parent may be unreadable.
  const auto directory = File::Open(parent, O_RDONLY | O_DIRECTORY);
  if (!directory.ok() || ::fsync(directory->descriptor()) == 0 || errno == EINVAL) {
    return absl::OkStatus();
  }
  return FileError("write", parent);
}

absl::Status MakeDirectories(const Path& path) {
  std::vector<Path> missing;
  for (Path ancestor = NormalizeDirectoryPath(path);
       ancestor.has_relative_path() && !PathExists(ancestor); ancestor = ancestor.parent_path()) {
    missing.push_back(ancestor);
  }
  std::error_code error;
  std::filesystem::create_directories(path, error);
  errno = error.value();
  if (error) return FileError("create the directory", path);
  for (const Path& created : missing) HANNAN_RETURN_IF_ERROR(SyncParentDirectory(created));
  return absl::OkStatus();
}

absl::Status DirectoryNotEmptyError(const Path& directory) {
  return absl::AlreadyExistsError(
      absl::StrCat(directory.string(),
                   " is not empty, and results are never overwritten; choose another --out"));
}

absl::Status CheckDirectoryEmpty(const Path& directory) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(directory, ignored)) {
    // A killed process can leave an AtomicFileWriter's temporary file.
    if (entry.path().extension() != ".part") return DirectoryNotEmptyError(directory);
  }
  return absl::OkStatus();
}

absl::StatusOr<File> LockDirectory(const Path& path) {
  HANNAN_RETURN_IF_ERROR(MakeDirectories(path));
  HANNAN_ASSIGN_OR_RETURN(File directory, File::Open(path, O_RDONLY | O_DIRECTORY));
  // Some network file systems do not support locks, so only EWOULDBLOCK is an error.
  if (::flock(directory.descriptor(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
    return directory;
  }
  return absl::AlreadyExistsError(absl::StrCat("another Hannan process is using ", path.string(),
                                               "; stop it, or choose another --out"));
}

Path FindUnusedPath(const std::string& stem, const std::string& extension) {
  Path path = stem + extension;
  for (int n = 2; PathExists(path); ++n) path = absl::StrCat(stem, "-", n, extension);
  return path;
}

absl::StatusOr<AtomicFileWriter> AtomicFileWriter::Open(const Path& path, int mode) {
  const Path temporary_path = Path(path) += ".part";
  ::unlink(temporary_path.c_str());
  HANNAN_ASSIGN_OR_RETURN(File file, File::Open(temporary_path, O_WRONLY | O_CREAT | O_EXCL, mode));
  return AtomicFileWriter(path, std::move(file));
}

AtomicFileWriter::~AtomicFileWriter() {
  if (file_.descriptor() >= 0) ::unlink(file_.path().c_str());
}

absl::Status AtomicFileWriter::FlushIfFull() {
  if (buffer_.size() < (1 << 16)) return absl::OkStatus();
  const absl::Status status = file_.Write(buffer_);
  buffer_.clear();
  return status;
}

absl::Status AtomicFileWriter::Commit() {
  HANNAN_RETURN_IF_ERROR(file_.Write(buffer_));
  HANNAN_RETURN_IF_ERROR(file_.Sync());
  if (::rename(file_.path().c_str(), path_.c_str()) != 0) return FileError("write", path_);
  file_ = File();
  return SyncParentDirectory(path_);
}

absl::Status ReplaceFile(const Path& path, std::string_view content, int mode) {
  HANNAN_ASSIGN_OR_RETURN(AtomicFileWriter writer, AtomicFileWriter::Open(path, mode));
  writer.buffer() = content;
  return writer.Commit();
}

}  // namespace hannan
