#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "common/action_set.h"

// Unoptimised implementations of the kernels for one replica, which tests compare with the SIMD
// ones.
namespace hannan::reference {

using Vector = std::vector<double>;

inline double Sum(const Vector& x) { return std::accumulate(x.begin(), x.end(), 0.0); }

inline double Dot(const Vector& x, const Vector& y) {
  return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
}

// Returns x + a * y.
inline Vector Add(Vector x, double a, const Vector& y) {
  for (std::size_t k = 0; k < x.size(); ++k) x[k] += a * y[k];
  return x;
}

inline Vector Scale(double a, const Vector& x) { return Add(Vector(x.size()), a, x); }

inline Vector Softmax(Vector y) {
  const double max_score = std::ranges::max(y);
  for (double& score : y) score = std::exp(score - max_score);
  return Scale(1 / Sum(y), y);
}

inline int SampleAction(const Vector& x, double uniform) {
  int action = 0;
  for (double sum = x[0]; sum < uniform && action + 1 < std::ssize(x);) sum += x[++action];
  return action;
}

// Returns the root of the increasing function `f` in [low, high].
inline double Bisect(const std::function<double(double)>& f, double low, double high) {
  for (int i = 0; i < 200; ++i) {
    const double middle = (low + high) / 2;
    (f(middle) < 0 ? low : high) = middle;
  }
  return high;
}

// Returns the Euclidean projection of x, by the sorting algorithm of Held, Wolfe and Crowder.
inline Vector Project(const ActionSet& set, Vector x) {
  if (set.kind == ActionSet::Kind::kBox) {
    for (Index k = 0; k < set.size; ++k) x[k] = std::clamp(x[k], set.lower[k], set.upper[k]);
    return x;
  }
  Vector sorted = x;
  std::ranges::sort(sorted, std::greater<>());
  double threshold = set.kind == ActionSet::Kind::kBudget ? 0 : -HUGE_VAL;
  double sum = -set.total;
  for (int n = 1; n <= set.size; ++n) threshold = std::max(threshold, (sum += sorted[n - 1]) / n);
  for (double& component : x) component = std::max(component - threshold, 0.0);
  return x;
}

}  // namespace hannan::reference
