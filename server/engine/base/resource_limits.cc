#include "server/engine/base/resource_limits.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "common/text.h"

namespace hannan {
namespace {

using Path = std::filesystem::path;

// Lowers `limits` to those of the cgroup directory `group`. Ignores a missing limit, "max" and -1.
void ApplyCgroupLimits(const Path& group, CgroupLimits& limits) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (double bytes = 0; std::ifstream(group / name) >> bytes && bytes > 0) {
      limits.memory_bytes = std::min(limits.memory_bytes, bytes);
    }
  }
  double quota = 0;
  double period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  if (quota > 0 && period > 0) limits.cores = std::min(limits.cores, quota / period);
}

const CgroupLimits& GetProcessLimits() {
  static const CgroupLimits limits = ReadCgroupLimits("/");
  return limits;
}

}  // namespace

// See cgroups(7) and proc_pid_mountinfo(5).
CgroupLimits ReadCgroupLimits(const Path& root) {
  CgroupLimits limits;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // "ID:CONTROLLERS:PATH", with no controllers in version 2.
    const std::vector<std::string> group = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (group.size() < 3) continue;
    std::ifstream mounts(root / "proc/self/mountinfo");
    for (std::string text; std::getline(mounts, text);) {
      // "ID PARENT DEVICE ROOT MOUNT_POINT ... - TYPE SOURCE OPTIONS"
      const std::vector<std::string> mount = absl::StrSplit(text, ' ');
      if (mount.size() < 10) continue;
      const std::string& type = mount[mount.size() - 3];
      const bool has_controllers =
          absl::StrContains("," + mount.back() + ",", "," + group[1] + ",");
      if (group[1].empty() ? type != "cgroup2" : type != "cgroup" || !has_controllers) continue;
      const Path relative_group = Path(group[2]).lexically_relative(mount[3]);
      // Skips a group that is not under this mount.
      if (relative_group.empty() || *relative_group.begin() == "..") continue;
      Path directory = root / Path(mount[4]).relative_path();
      ApplyCgroupLimits(directory, limits);
      for (const Path& component : relative_group) {
        ApplyCgroupLimits(directory /= component, limits);
      }
    }
  }
  return limits;
}

int GetAvailableCoreCount() {
  cpu_set_t cores;
  const int affinity_count =
      sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  return static_cast<int>(std::min<double>(affinity_count, std::ceil(GetProcessLimits().cores)));
}

double GetAvailableMemoryBytes() {
  static const double bytes = [] {
    rlimit address_space{};
    getrlimit(RLIMIT_AS, &address_space);
    return std::min({static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)),
                     static_cast<double>(address_space.rlim_cur), GetProcessLimits().memory_bytes});
  }();
  return bytes;
}

long long GetResidentBytes() {
  long long pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

absl::Status CheckAllocation(double bytes, const std::string& subject, const std::string& remedy) {
  if (bytes < 1e6) return absl::OkStatus();
  long long mapped_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages;
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  const double free_bytes =
      std::min(GetAvailableMemoryBytes() - static_cast<double>(GetResidentBytes()),
               static_cast<double>(address_space.rlim_cur) -
                   static_cast<double>(mapped_pages * sysconf(_SC_PAGESIZE)));
  // 10% is reserved for data derived from the allocation.
  const double usable_bytes = 0.9 * std::max(free_bytes, 0.0);
  if (bytes <= usable_bytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(subject + " would take " + FormatBytes(bytes) +
                                      " of memory, but " + FormatBytes(usable_bytes) +
                                      " are available; " + remedy);
}

}  // namespace hannan
