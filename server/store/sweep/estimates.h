#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "server/engine/metrics/statistics.h"
#include "server/store/sweep/sweep.h"

// The standard errors, 95% confidence intervals and unsettled counts of a sweep's tables and
// report.
namespace hannan {

// One series of one cell at one round. It has the layout of hannan_sweep_row.
struct Estimate {
  std::int32_t cell;
  std::int32_t round;   // 0 in a final estimate.
  std::int32_t metric;  // An index into Estimator::metrics().
  std::int32_t player;
  Statistics statistics;
  double se, ci_low, ci_high;  // NaN for one replica.
  double unsettled;            // The replicas still playing, or NaN without `stop.stable_for`.
};

class Estimator {
 public:
  // Returns the estimates at the cell's last round.
  absl::StatusOr<std::vector<Estimate>> AddCell(const Sweep& sweep, const v1::JobRecord& record);

  // The rest require AddCell for every cell first.

  // Returns the estimates at each recorded round. A cell that has settled keeps its last values
  // through the rounds of the longest cell, so that pooled curves keep all their cells.
  absl::StatusOr<std::vector<Estimate>> ListCurves(const v1::JobRecord& record) const;
  // Returns the distinct lists of recorded rounds, other than those that ListCurves extends.
  std::set<std::vector<int>> ListRoundSchedules() const;
  const std::vector<std::string>& metrics() const { return metrics_; }
  // The metric and player of each series that has a curve.
  const std::set<std::pair<int, int>>& series() const { return series_; }

 private:
  // Fills in the errors, intervals and unsettled counts of one cell at one round.
  void CompleteEstimates(std::span<Estimate> estimates, int replica_count) const;

  std::vector<std::string> metrics_;
  std::map<std::string, int> metric_indices_;
  std::set<std::pair<int, int>> series_;
  std::vector<int> longest_schedule_;
  std::set<std::vector<int>> schedules_;
};

struct PoolMember {
  double mean, se;
  std::span<const std::int64_t> keys;  // The cell's seed, then its value of each pooled parameter.
};

struct PooledMean {
  double cell_count, mean, se, ci_low, ci_high;
};

// Averages cells. The values of each pooled parameter count as a random sample, and each parameter
// adds the variance of a mean of clusters. That omits the covariance of cells that share a seed, so
// its upper bound is added: the mean over all pairs of cells of se * se if they share one, or else
// 0.
PooledMean PoolCells(std::span<const PoolMember> members);

}  // namespace hannan
