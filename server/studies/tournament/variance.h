#pragma once

namespace hannan {

// An estimated variance that knows its degrees of freedom, also after sums (Satterthwaite, 1946).
class VarianceEstimate {
 public:
  VarianceEstimate() = default;
  // `variance` is NaN if it is unknown. It may be infinite.
  VarianceEstimate(double variance, double degrees_of_freedom);

  double variance() const { return variance_; }
  // At least 1, and infinite for a variance of 0.
  double GetDegreesOfFreedom() const;

  // Adds an independent term whose value is multiplied by `factor`.
  void Add(const VarianceEstimate& term, double factor = 1);
  // Returns the estimate for the value multiplied by `factor`.
  VarianceEstimate Scale(double factor) const;
  // Returns `pooled`, raised to this estimate if that is larger. An entrant's own estimate has few
  // degrees of freedom and may be small by chance, so only its excess over the pool is used.
  VarianceEstimate ApplyFloor(const VarianceEstimate& pooled) const;

 private:
  double variance_ = 0;
  double satterthwaite_sum_ = 0;  // Of variance^2 / degrees of freedom over the terms.
};

// A mean, and the variance of its error.
struct MeanEstimate {
  double mean = 0;
  VarianceEstimate error;
};

// The weighted mean of independent estimates. It is exact for equal terms.
class WeightedMean {
 public:
  void Add(const MeanEstimate& term, double weight = 1);
  bool empty() const { return total_weight_ == 0; }
  double mean() const { return mean_; }
  MeanEstimate GetEstimate() const { return {mean_, error_sum_.Scale(1 / total_weight_)}; }

 private:
  double mean_ = 0;
  double total_weight_ = 0;
  VarianceEstimate error_sum_;
};

// Returns the z that a standard normal variable exceeds in absolute value with `probability`.
double GetNormalCriticalValue(double probability);

// Returns the quantile of Student's t with about the same tail as the normal quantile `z`, by
// inverting the approximation of Wallace (1959).
double GetStudentCriticalValue(double z, double degrees_of_freedom);

}  // namespace hannan
