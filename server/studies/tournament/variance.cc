#include "server/studies/tournament/variance.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace hannan {

VarianceEstimate::VarianceEstimate(double variance, double degrees_of_freedom)
    : variance_(variance),
      satterthwaite_sum_(std::isfinite(variance) ? variance * variance / degrees_of_freedom : 0) {}

double VarianceEstimate::GetDegreesOfFreedom() const {
  if (satterthwaite_sum_ == 0) return INFINITY;
  return std::max(1.0, variance_ * variance_ / satterthwaite_sum_);
}

void VarianceEstimate::Add(const VarianceEstimate& term, double factor) {
  const double square = factor * factor;
  variance_ += square * term.variance_;
  satterthwaite_sum_ += square * square * term.satterthwaite_sum_;
}

VarianceEstimate VarianceEstimate::Scale(double factor) const {
  VarianceEstimate scaled;
  scaled.Add(*this, factor);
  return scaled;
}

VarianceEstimate VarianceEstimate::ApplyFloor(const VarianceEstimate& pooled) const {
  VarianceEstimate result = pooled;
  if (variance_ > pooled.variance_) {
    result.Add({variance_ - pooled.variance_, GetDegreesOfFreedom()});
  }
  return result;
}

void WeightedMean::Add(const MeanEstimate& term, double weight) {
  total_weight_ += weight;
  mean_ += (term.mean - mean_) / (total_weight_ / weight);
  error_sum_.Add(term.error, weight);
}

double GetNormalCriticalValue(double probability) {
  double z = 0;
  for (int bisection = 0; bisection < 30; ++bisection) {
    const double next = z + std::ldexp(8, -bisection);
    if (std::erfc(next / std::numbers::sqrt2) > probability) z = next;
  }
  return z;
}

double GetStudentCriticalValue(double z, double degrees_of_freedom) {
  if (std::isinf(degrees_of_freedom)) return z;
  const double adjusted = z * (8 * degrees_of_freedom + 3) / (8 * degrees_of_freedom + 1);
  return std::sqrt(degrees_of_freedom * std::expm1(adjusted * adjusted / degrees_of_freedom));
}

}  // namespace hannan
