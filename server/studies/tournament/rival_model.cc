#include "server/studies/tournament/rival_model.h"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <ranges>

namespace hannan {
namespace {

// A variance with fewer degrees of freedom may be 0 by chance.
constexpr double kMinDegreesOfFreedom = 8;
// An eigenvalue, or a relative sum of squares, below this is 0 up to rounding.
constexpr double kZeroTolerance = 1e-9;

template <class Range>
double ComputeMean(const Range& values) {
  WeightedMean mean;
  for (const double value : values) mean.Add({value});
  return mean.mean();
}

template <class Range>
double SumSquaredDeviations(const Range& values) {
  const double mean = ComputeMean(values);
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum;
}

// Returns sum_of_squares / degrees_of_freedom, with `upper_bound` in place of the degrees of
// freedom that are missing from kMinDegreesOfFreedom. Those are divided by `seat_count`, because
// the results of all the entrants of a match may be perfectly correlated.
VarianceEstimate EstimateVariance(double sum_of_squares, int degrees_of_freedom, int seat_count,
                                  const VarianceEstimate& upper_bound) {
  if (degrees_of_freedom <= 0) return upper_bound;
  const double variance = sum_of_squares / degrees_of_freedom;
  const double independent = static_cast<double>(degrees_of_freedom) / seat_count;
  if (independent >= kMinDegreesOfFreedom) return {variance, independent};
  return {std::lerp(upper_bound.variance(), variance, independent / kMinDegreesOfFreedom),
          std::min(kMinDegreesOfFreedom, upper_bound.GetDegreesOfFreedom())};
}

// The normal equations `matrix` * rival effects = `right_side`, without the entrant effects.
struct ReducedEquations {
  Eigen::MatrixXd matrix;
  Eigen::VectorXd right_side;
  double sum_of_squares = 0;  // Of the results around each entrant's mean.
  int degrees_of_freedom = 0;
};

ReducedEquations EliminateEntrantEffects(const RivalModel::Results& results, int entrant_count) {
  ReducedEquations equations{Eigen::MatrixXd::Zero(entrant_count, entrant_count),
                             Eigen::VectorXd::Zero(entrant_count)};
  for (const auto& [entrant, by_rivals] : results) {
    const double mean = ComputeMean(std::views::values(by_rivals));
    std::map<int, double> meeting_counts;
    for (const auto& [rivals, result] : by_rivals) {
      equations.sum_of_squares += (result - mean) * (result - mean);
      for (const int rival : rivals) {
        ++meeting_counts[rival];
        equations.right_side(rival) += result - mean;
        for (const int other : rivals) ++equations.matrix(rival, other);
      }
    }
    const auto result_count = static_cast<int>(by_rivals.size());
    for (const auto& [rival, count] : meeting_counts) {
      for (const auto& [other, other_count] : meeting_counts) {
        equations.matrix(other, rival) -= count * other_count / result_count;
      }
    }
    equations.degrees_of_freedom += result_count - 1;
  }
  return equations;
}

VarianceEstimate EstimateTotalVariance(const RivalModel::Results& results, int seat_count) {
  std::vector<double> values;
  for (const auto& [entrant, by_rivals] : results) {
    values.append_range(std::views::values(by_rivals));
  }
  const double degrees_of_freedom = static_cast<double>(values.size()) - 1;
  if (degrees_of_freedom < 1) return {INFINITY, 1};
  return {SumSquaredDeviations(values) / degrees_of_freedom,
          std::max(1.0, degrees_of_freedom / seat_count)};
}

}  // namespace

RivalModel::RivalModel(const Results& results, int entrant_count, int seat_count)
    : effects_(entrant_count),
      covariance_factor_(effects_.size() * effects_.size()),
      total_variance_(EstimateTotalVariance(results, seat_count)),
      residual_variance_(total_variance_) {
  const ReducedEquations equations = EliminateEntrantEffects(results, entrant_count);
  const int within_degrees = equations.degrees_of_freedom;
  if (within_degrees == 0) return;

  // The equations are diagonal in the basis of the eigenvectors.
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(equations.matrix);
  const Eigen::VectorXd& eigenvalues = solver.eigenvalues();
  const Eigen::VectorXd right_side = solver.eigenvectors().transpose() * equations.right_side;
  double residual_sum = equations.sum_of_squares;
  int residual_degrees = within_degrees;
  for (int k = 0; k < entrant_count; ++k) {
    if (eigenvalues(k) < kZeroTolerance) continue;
    residual_sum -= right_side(k) * right_side(k) / eigenvalues(k);
    --residual_degrees;
  }
  if (residual_sum < kZeroTolerance * equations.sum_of_squares) residual_sum = 0;
  residual_variance_ = EstimateVariance(
      residual_sum, residual_degrees, seat_count,
      EstimateVariance(equations.sum_of_squares, within_degrees, seat_count, total_variance_));
  if (residual_degrees == within_degrees) return;  // No entrant has met two sets of rivals.

  const double residual_variance = residual_variance_.variance();
  const double effect_variance =
      std::max(0.0, equations.sum_of_squares - within_degrees * residual_variance) /
      equations.matrix.trace();
  double fitted_degrees = 0;
  for (int k = 0; k < entrant_count && effect_variance > 0; ++k) {
    double effect = 0;
    double error_variance = effect_variance;
    if (eigenvalues(k) >= kZeroTolerance) {
      const double gain = effect_variance / (effect_variance * eigenvalues(k) + residual_variance);
      effect = gain * right_side(k);
      error_variance = gain * residual_variance;
      fitted_degrees += gain * eigenvalues(k);
    }
    for (int e = 0; e < entrant_count; ++e) {
      effects_[e] += effect * solver.eigenvectors()(e, k);
      covariance_factor_[e * effects_.size() + k] =
          std::sqrt(error_variance) * solver.eigenvectors()(e, k);
    }
  }
  EstimateEntrantResiduals(results,
                           within_degrees / std::max(1.0, within_degrees - fitted_degrees));
}

void RivalModel::EstimateEntrantResiduals(const Results& results, double inflation) {
  for (const auto& [entrant, by_rivals] : results) {
    std::vector<double> adjusted;
    for (const auto& [rivals, result] : by_rivals) {
      adjusted.push_back(result);
      for (const int rival : rivals) adjusted.back() -= effects_[rival];
    }
    const double degrees_of_freedom = static_cast<double>(adjusted.size()) - 1;
    if (degrees_of_freedom < 1) continue;
    entrant_residual_variances_[entrant] = {
        inflation * SumSquaredDeviations(adjusted) / degrees_of_freedom, degrees_of_freedom};
  }
}

MeanEstimate RivalModel::PredictContrast(const std::vector<double>& weights) const {
  const auto count = std::ssize(effects_);
  const Eigen::Map<const Eigen::VectorXd> contrast(weights.data(), count);
  const Eigen::Map<const Eigen::MatrixXd> factor(covariance_factor_.data(), count, count);
  return {contrast.dot(Eigen::Map<const Eigen::VectorXd>(effects_.data(), count)),
          {(factor * contrast).squaredNorm(), residual_variance_.GetDegreesOfFreedom()}};
}

VarianceEstimate RivalModel::GetResidualVariance(int entrant) const {
  const auto found = entrant_residual_variances_.find(entrant);
  if (found == entrant_residual_variances_.end()) return residual_variance_;
  return found->second.ApplyFloor(residual_variance_);
}

}  // namespace hannan
