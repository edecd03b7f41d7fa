#include "server/studies/tournament/match_variance.h"

#include <algorithm>
#include <cmath>

namespace hannan {
namespace {

struct ResidualSum {
  double sum_of_squares = 0;
  double degrees_of_freedom = 0;
};

// A two-way analysis of variance by seat and rivals, which errs on the high side where matches are
// missing. Without two matches against the same rivals, their strength counts as residual too.
ResidualSum AnalyzeVariance(const MatchVariance::EntrantResults& results) {
  std::map<int, WeightedMean> seat_means;
  int match_count = 0;
  for (const auto& [rivals, matches] : results) {
    for (const auto& [seat, value] : matches) {
      seat_means[seat].Add(value);
      ++match_count;
    }
  }
  double between_rivals = 0;
  double within_rivals = 0;
  for (const auto& [rivals, matches] : results) {
    double mean = 0;
    int count = 0;
    for (const auto& [seat, value] : matches) {
      const double residual = value.mean - seat_means[seat].mean();
      const double step = residual - mean;
      mean += step / ++count;
      within_rivals += step * (residual - mean);
    }
    between_rivals += count * mean * mean;
  }
  const auto total_degrees = static_cast<double>(match_count - std::ssize(seat_means));
  const double within_degrees = total_degrees - static_cast<double>(std::ssize(results) - 1);
  if (within_degrees >= 1) return {within_rivals, within_degrees};
  return {within_rivals + between_rivals, total_degrees};
}

// Returns 0 with one replica.
double ComputeReplicaVariance(const MatchVariance::EntrantResults& results) {
  WeightedMean variance;
  for (const auto& [rivals, matches] : results) {
    for (const auto& [seat, value] : matches) variance.Add({value.error.variance()});
  }
  return std::fmax(0, variance.mean());
}

}  // namespace

MatchVariance::MatchVariance(const std::map<int, EntrantResults>& results, int seat_count)
    : seat_count_(seat_count) {
  for (const auto& [entrant, entrant_results] : results) {
    const double replica_variance = ComputeReplicaVariance(entrant_results);
    replica_variances_[entrant] = replica_variance;
    const auto [sum_of_squares, degrees_of_freedom] = AnalyzeVariance(entrant_results);
    if (degrees_of_freedom < 1) continue;
    residual_variances_[entrant] = {sum_of_squares / degrees_of_freedom, degrees_of_freedom};
    Pool& pool = replica_variance > 0 ? varying_pool_ : constant_pool_;
    pool.residual_variance_sum += sum_of_squares;
    pool.replica_variance_sum += degrees_of_freedom * replica_variance;
    pool.degrees_of_freedom += degrees_of_freedom;
  }
}

VarianceEstimate MatchVariance::GetVariance(int entrant) const {
  const auto found = replica_variances_.find(entrant);
  // An entrant without a result of its own is taken to be average.
  const bool is_known = found != replica_variances_.end();
  const bool varies = is_known ? found->second > 0 : varying_pool_.degrees_of_freedom > 0;
  const Pool& pool = varies ? varying_pool_ : constant_pool_;
  if (pool.degrees_of_freedom == 0) return {INFINITY, 1};
  const double variance =
      is_known && varies
          ? found->second * std::max(1.0, pool.residual_variance_sum / pool.replica_variance_sum)
          : pool.residual_variance_sum / pool.degrees_of_freedom;
  // The results of all the entrants of a match may be perfectly correlated.
  const VarianceEstimate pooled(variance, std::max(1.0, pool.degrees_of_freedom / seat_count_));
  const auto residual = residual_variances_.find(entrant);
  return residual == residual_variances_.end() ? pooled : residual->second.ApplyFloor(pooled);
}

}  // namespace hannan
