#pragma once

#include <set>
#include <string>
#include <vector>

#include "server/store/files/files.h"

namespace hannan {

// The part of the file system that a sandbox sees, read-only. All paths are absolute, and may pass
// through symbolic links. The rule of the longest matching path applies.
struct FileSystemView {
  std::set<Path> shared;
  std::set<Path> hidden;          // Overrides an equal path in `shared`.
  std::set<Path> always_visible;  // Overrides an equal path in `hidden`.
  Path socket;                    // Need not exist.
  Path working_directory;
};

// Returns the bubblewrap arguments that create `view`. Each path is mounted at its real location,
// and every symbolic link on the way to it is recreated.
std::vector<std::string> BuildMountArguments(const FileSystemView& view);

// Returns `path` as an absolute path without ".", ".." or a final slash. Links are not followed.
Path NormalizePath(const Path& path);
// Whether `path` is `directory` or a descendant of it. Both must be normalized.
bool IsWithin(const Path& path, const Path& directory);

}  // namespace hannan
