#include "server/store/ledger/spare.h"

#include "common/limits.h"
#include "common/status.h"

namespace hannan {
namespace {

Path GetSparePath(const Path& path) { return path.parent_path() / "spare" / path.filename(); }

// Returns an empty string if the file cannot be read.
std::string ReadUntilZeroByte(const Path& path) {
  std::string text = ReadFile(path, 2 * limits::kMaxGameFileBytes).value_or("");
  text.resize(std::min(text.size(), text.find('\0')));
  return text;
}

}  // namespace

absl::Status StoreWithSpare(const Path& path, const std::string& content) {
  for (const Path& copy : {path, GetSparePath(path)}) {
    if (ReadFile(copy, std::ssize(content)).value_or("") == content) continue;
    HANNAN_RETURN_IF_ERROR(MakeDirectories(copy.parent_path()));
    HANNAN_RETURN_IF_ERROR(ReplaceFile(copy, content));
  }
  return absl::OkStatus();
}

Path FindIntactCopy(const Path& path) {
  const std::string spare = ReadUntilZeroByte(GetSparePath(path));
  const std::string text = ReadUntilZeroByte(path);
  std::error_code ignored;
  const bool longer = spare.size() > text.size();
  const bool padded = std::filesystem::file_size(path, ignored) > text.size();
  return !spare.empty() && spare.starts_with(text) && (longer || padded) ? GetSparePath(path)
                                                                         : path;
}

}  // namespace hannan
