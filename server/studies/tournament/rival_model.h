#pragma once

#include <map>
#include <vector>

#include "server/studies/tournament/variance.h"

namespace hannan {

// Explains the results of one seat in one game as
//
//   result = entrant effect + sum of the rivals' effects + residual,
//
// with fixed entrant effects and random rival effects. The variances are estimated by Henderson's
// method III, and the rival effects are their best linear unbiased predictors. They are exact if
// the results are additive, and shrink to 0 as the results say less about them.
class RivalModel {
 public:
  // Each entrant's mean result against each seating of rivals that it has met.
  using Results = std::map<int, std::map<std::vector<int>, double>>;

  RivalModel(const Results& results, int entrant_count, int seat_count);

  // Returns the sum of the rival effects, weighted by `weights`, which has an element for each
  // entrant and sums to 0.
  MeanEstimate PredictContrast(const std::vector<double>& weights) const;
  // Returns the variance of the residual of one result of `entrant`.
  VarianceEstimate GetResidualVariance(int entrant) const;
  // The variance of one result of an unknown entrant. Infinite with fewer than two results.
  const VarianceEstimate& total_variance() const { return total_variance_; }

 private:
  // Sets `entrant_residual_variances_`. `inflation` undoes the shrinkage of residuals by the fit.
  void EstimateEntrantResiduals(const Results& results, double inflation);

  std::vector<double> effects_;  // By entrant.
  // F, such that F'F is the covariance of the errors of `effects_`. Square and column-major.
  std::vector<double> covariance_factor_;
  VarianceEstimate total_variance_;
  VarianceEstimate residual_variance_;
  std::map<int, VarianceEstimate> entrant_residual_variances_;
};

}  // namespace hannan
