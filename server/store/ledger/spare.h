#pragma once

#include <string>

#include "server/store/files/files.h"

// The file that identifies a directory's results cannot be rebuilt, because it may be the only
// record of a random seed. It therefore has a copy of the same name in the subdirectory spare/.
namespace hannan {

// Writes whichever of the file and its copy lacks this content.
absl::Status StoreWithSpare(const Path& path, const std::string& content);

// Returns `path`, or its copy if `path` is missing, is truncated or ends in zeros.
Path FindIntactCopy(const Path& path);

}  // namespace hannan
