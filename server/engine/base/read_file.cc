#include "server/engine/base/read_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "absl/cleanup/cleanup.h"
#include "common/status.h"
#include "common/text.h"

namespace hannan {

absl::Status FileError(const char* verb, const Path& path) {
  const int code = errno;
  return {absl::ErrnoToStatusCode(code), absl::StrCat("cannot ", verb, " ", path.string(), ": ",
                                                      std::generic_category().message(code))};
}

absl::StatusOr<std::string> ReadFile(const Path& path, std::int64_t max_bytes) {
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return FileError("open", path);
  const absl::Cleanup close = [file] { ::close(file); };
  struct stat file_stat{};
  ::fstat(file, &file_stat);
  std::string content;
  std::array<char, 1 << 16> buffer{};
  while (std::max(std::ssize(content), file_stat.st_size) <= max_bytes) {
    const ssize_t bytes_read = ::read(file, buffer.data(), buffer.size());
    if (bytes_read < 0) return FileError("read", path);
    if (bytes_read == 0) return content;
    content.append(buffer.data(), bytes_read);
  }
  return Invalid(path.string(), " is larger than the limit of ", FormatCount(max_bytes, "byte"));
}

}  // namespace hannan
