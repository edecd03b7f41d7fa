#pragma once

#include <filesystem>
#include <limits>
#include <string>

#include "absl/status/status.h"

// The CPU and memory available to this process.
namespace hannan {

struct CgroupLimits {
  double memory_bytes = std::numeric_limits<double>::infinity();
  double cores = std::numeric_limits<double>::infinity();
};

// Returns the lowest limits of this process's cgroups (v1 or v2) and their ancestors, as
// containers, Slurm and systemd set them. `root` is the directory that contains proc/ and sys/.
CgroupLimits ReadCgroupLimits(const std::filesystem::path& root);

// Returns the minimum of the CPU affinity count and the cgroup CPU quota, rounded up.
int GetAvailableCoreCount();

// Returns the minimum of physical memory, the cgroup limit and RLIMIT_AS.
double GetAvailableMemoryBytes();

// Returns the resident set size of this process.
long long GetResidentBytes();

// Returns ResourceExhaustedError unless the process can allocate `bytes` more. The message starts
// with `subject`, and ends with `remedy`.
absl::Status CheckAllocation(double bytes, const std::string& subject, const std::string& remedy);

}  // namespace hannan
