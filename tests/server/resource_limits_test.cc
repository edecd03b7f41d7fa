#include "server/engine/base/resource_limits.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <map>

namespace hannan {
namespace {

CgroupLimits ReadLimitsFromFiles(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = testing::TempDir() + "cgroups-" + std::to_string(getpid());
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const CgroupLimits limits = ReadCgroupLimits(root);
  std::filesystem::remove_all(root);
  return limits;
}

constexpr char kCgroupV2Mount[] = "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw";

TEST(Cgroups, TheSmallestLimitOfAnyAncestorApplies) {
  const CgroupLimits limits =
      ReadLimitsFromFiles({{"proc/self/cgroup", "0::/slurm/job/step"},
                           {"proc/self/mountinfo", kCgroupV2Mount},
                           {"sys/fs/cgroup/slurm/memory.max", "9000"},
                           {"sys/fs/cgroup/slurm/cpu.max", "150000 100000"},
                           {"sys/fs/cgroup/slurm/other/memory.max", "1"},
                           {"sys/fs/cgroup/slurm/job/memory.max", "4000"},
                           {"sys/fs/cgroup/slurm/job/step/memory.max", "max"},
                           {"sys/fs/cgroup/slurm/job/step/cpu.max", "max 100000"}});
  EXPECT_EQ(limits.memory_bytes, 4000);
  EXPECT_EQ(limits.cores, 1.5);
}

TEST(Cgroups, AContainersLimitIsReadFromTheRoot) {
  EXPECT_EQ(ReadLimitsFromFiles({{"proc/self/cgroup", "0::/"},
                                 {"proc/self/mountinfo", kCgroupV2Mount},
                                 {"sys/fs/cgroup/memory.max", "5000"}})
                .memory_bytes,
            5000);
}

TEST(Cgroups, Version1HasAHierarchyForEachController) {
  const CgroupLimits limits = ReadLimitsFromFiles(
      {{"proc/self/cgroup", "5:cpuset:/small\n4:memory:/job/step\n2:cpu,cpuacct:/box/a"},
       {"proc/self/mountinfo",
        "40 36 0:36 / /cg/memory rw - cgroup cgroup rw,memory\n"
        "41 36 0:37 /box /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct"},
       {"cg/memory/memory.limit_in_bytes", "9223372036854771712"},
       {"cg/memory/small/memory.limit_in_bytes", "1"},
       {"cg/memory/job/memory.limit_in_bytes", "7000"},
       {"cg/cpu/cpu.cfs_quota_us", "-1"},
       {"cg/cpu/cpu.cfs_period_us", "100000"},
       {"cg/cpu/a/cpu.cfs_quota_us", "150000"},
       {"cg/cpu/a/cpu.cfs_period_us", "50000"}});
  EXPECT_EQ(limits.memory_bytes, 7000);
  EXPECT_EQ(limits.cores, 3);
}

TEST(Cgroups, LimitsAreInfiniteWithoutCgroups) {
  const CgroupLimits limits = ReadLimitsFromFiles({});
  EXPECT_TRUE(std::isinf(limits.memory_bytes) && std::isinf(limits.cores));
}

}  // namespace
}  // namespace hannan
