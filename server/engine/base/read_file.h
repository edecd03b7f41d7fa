#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace hannan {

using Path = std::filesystem::path;

// Converts errno to a status with the message "cannot `verb` `path`: reason".
absl::Status FileError(const char* verb, const Path& path);

// Returns the file's content, or InvalidArgumentError if it is larger than `max_bytes`.
absl::StatusOr<std::string> ReadFile(const Path& path, std::int64_t max_bytes);

}  // namespace hannan
