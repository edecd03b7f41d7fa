#pragma once

#include <gmock/gmock.h>

#include <map>
#include <random>
#include <string>

#include "server/engine/plan/plan.h"

namespace hannan {

// Errors refer to the spec as "spec.yaml".
absl::StatusOr<PlanPtr> CreatePlan(const std::string& yaml, GameFiles files = {});
PlanPtr CreatePlanOrDie(const std::string& yaml);
// Returns the error message of CreatePlan, or an empty string.
std::string GetPlanError(const std::string& yaml);

// A temporary directory, which the destructor removes.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  ~TempDir();
  const Path& path() const { return path_; }

 private:
  Path path_;
};

// The final value of each metric in each replica, keyed by "metric" or "metric/player".
using FinalMetrics = std::map<std::string, std::vector<double>>;
FinalMetrics SimulateFinalMetrics(const std::string& yaml, int threads = 2);

double Mean(std::span<const double> values);
double StandardError(std::span<const double> values);

// Generates random test inputs that are the same with every standard library.
class TestRandom {
 public:
  explicit TestRandom(std::uint64_t seed) : engine_(seed) {}
  double Uniform(double low = 0, double high = 1) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }
  int UniformInt(Index n) { return static_cast<int>(engine_() % n); }
  Batch UniformBatch(Index rows, Index replicas, double low = 0, double high = 1);
  // Continuous actions lie strictly inside the set.
  Actions SampleFeasibleActions(const ActionSet& set, Index replicas);

 private:
  std::mt19937_64 engine_;
};

std::vector<double> GetColumn(const Batch& batch, Index replica);

// Calls `body` once for each SIMD target that this CPU supports.
void ForEachSimd(const std::function<void()>& body);

// Returns the number of times that this thread has called operator new.
long GetAllocationCount();

}  // namespace hannan
