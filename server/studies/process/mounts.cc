#include "server/studies/process/mounts.h"

#include <algorithm>
#include <map>

namespace hannan {
namespace {

constexpr char kScratchBytes[] = "67108864";

// Returns the real location of `path`, which must exist, and adds the location and target of each
// symbolic link on the way to `links`.
Path ResolveLinks(const Path& path, std::map<Path, Path>& links) {
  Path resolved;
  for (const Path& component : path) {
    resolved = NormalizePath(resolved / component);
    std::error_code read_error;
    const Path target = read_symlink(resolved, read_error);
    if (read_error) continue;
    links[resolved] = target;
    resolved = ResolveLinks(resolved.parent_path() / target, links);
  }
  return resolved;
}

// Whether the nearest ancestor of `path` in `visibility` is visible.
bool IsParentVisible(Path path, const std::map<Path, bool>& visibility) {
  while (path.has_relative_path()) {
    path = path.parent_path();
    if (const auto rule = visibility.find(path); rule != visibility.end()) return rule->second;
  }
  return false;
}

}  // namespace

std::vector<std::string> BuildMountArguments(const FileSystemView& view) {
  std::map<Path, bool> visibility;  // A directory comes before its contents.
  std::map<Path, Path> links;
  std::map<Path, Path> hidden_links;
  const auto add_rules = [&](const std::set<Path>& paths, bool visible) {
    for (const Path& path : paths) {
      if (!PathExists(path)) continue;
      visibility[ResolveLinks(path, visible ? links : hidden_links)] = visible;
    }
  };
  add_rules(view.shared, true);
  add_rules(view.hidden, false);
  add_rules(view.always_visible, true);
  const std::string directory = PathExists(view.working_directory)
                                    ? ResolveLinks(view.working_directory, links)
                                    : view.working_directory;

  std::vector<std::string> arguments = {"--proc", "/proc", "--dev", "/dev"};
  for (const char* scratch : {"/tmp", "/dev/shm"}) {
    arguments.insert(arguments.end(), {"--size", kScratchBytes, "--tmpfs", scratch});
  }
  std::vector<std::string> remounts = {"--remount-ro", "/dev", "--remount-ro", "/"};
  for (const auto& [path, visible] : visibility) {
    if (visible == IsParentVisible(path, visibility)) continue;
    if (visible) {
      arguments.insert(arguments.end(), {"--ro-bind", path, path});
    } else {
      arguments.insert(arguments.end(), {"--tmpfs", path});
      remounts.insert(remounts.end(), {"--remount-ro", path});
    }
  }
  for (const auto& [link, target] : links) {
    if (IsParentVisible(link, visibility)) continue;
    arguments.insert(arguments.end(), {"--symlink", target, link});
  }
  arguments.insert(arguments.end(), {"--ro-bind-try", view.socket, view.socket});
  arguments.insert(arguments.end(), {"--dir", directory, "--chdir", directory});
  arguments.append_range(remounts);
  return arguments;
}

Path NormalizePath(const Path& path) {
  const Path normal = absolute("." / path).lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

bool IsWithin(const Path& path, const Path& directory) {
  return std::ranges::starts_with(path, directory);
}

}  // namespace hannan
