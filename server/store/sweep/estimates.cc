#include "server/store/sweep/estimates.h"

#include <cmath>
#include <numbers>

#include "server/store/sweep/curves.h"

namespace hannan {
namespace {

// Returns P(|T| < t) for Student's distribution with n degrees of freedom, which is a finite sum.
double ComputeStudentCoverage(double t, int n) {
  const double angle = std::atan(t / std::sqrt(n));
  const double cosine = std::cos(angle);
  const bool is_odd = n % 2 == 1;
  double sum = 0;
  double term = is_odd ? cosine : 1;
  for (int k = is_odd ? 3 : 2; k <= n; k += 2) {
    sum += term;
    term *= cosine * cosine * (k - 1) / k;
  }
  sum *= std::sin(angle);
  return is_odd ? 2 / std::numbers::pi * (angle + sum) : sum;
}

// Returns half the width of the 95% confidence interval of a mean of `sample_size` values.
double ComputeMargin(double se, int sample_size) {
  if (sample_size < 2) return NAN;
  thread_local std::map<int, double> quantiles;
  const auto [entry, is_new] = quantiles.try_emplace(sample_size, 0);
  // A binary search. The largest quantile, for two values, is 12.7.
  for (int exponent = 3; is_new && exponent > -50; --exponent) {
    const double t = entry->second + std::ldexp(1, exponent);
    if (ComputeStudentCoverage(t, sample_size - 1) <= 0.95) entry->second = t;
  }
  return se * entry->second;
}

Estimate CreateEstimate(int cell, int round, int metric, const v1::JobRecord::Row& series,
                        const Statistics& statistics) {
  const int player = series.has_player() ? series.player() : kWholeGame;
  return {cell, round, metric, player, statistics, NAN, NAN, NAN, NAN};
}

}  // namespace

absl::StatusOr<std::vector<Estimate>> Estimator::AddCell(const Sweep& sweep,
                                                         const v1::JobRecord& record) {
  const auto intern = [&](const std::string& metric) {
    const auto [entry, is_new] = metric_indices_.try_emplace(metric, metrics_.size());
    if (is_new) metrics_.push_back(metric);
    return entry->second;
  };
  std::vector<Estimate> estimates;
  for (const v1::JobRecord::Row& row : record.rows()) {
    const v1::Statistics& s = row.statistics();
    estimates.push_back(CreateEstimate(record.job(), 0, intern(row.metric()), row,
                                       {s.mean(), s.sd(), s.q05(), s.q50(), s.q95()}));
  }
  CompleteEstimates(estimates, sweep.GetReplicaCount(record));

  for (const v1::JobRecord::Row& series : record.curves().series()) {
    series_.emplace(intern(series.metric()), series.has_player() ? series.player() : kWholeGame);
  }
  HANNAN_ASSIGN_OR_RETURN(const std::vector<CurvePoint> points, UnpackCurves(record));
  std::vector<int> rounds;
  for (const CurvePoint& point : points) {
    if (rounds.empty() || rounds.back() != point.round) rounds.push_back(point.round);
  }
  if (rounds.empty() || estimates.empty()) return estimates;
  if (longest_schedule_.empty() || rounds.back() > longest_schedule_.back()) {
    longest_schedule_ = rounds;
  }
  if (estimates[0].unsettled != 0) schedules_.insert(std::move(rounds));
  return estimates;
}

absl::StatusOr<std::vector<Estimate>> Estimator::ListCurves(const v1::JobRecord& record) const {
  HANNAN_ASSIGN_OR_RETURN(const std::vector<CurvePoint> points, UnpackCurves(record));
  std::vector<Estimate> estimates;
  std::size_t round_start = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (points[i].round != points[round_start].round) round_start = i;
    const v1::JobRecord::Row& series = record.curves().series(points[i].series);
    estimates.push_back(CreateEstimate(record.job(), points[i].round,
                                       metric_indices_.at(series.metric()), series,
                                       points[i].statistics));
    if (i + 1 == points.size() || points[i + 1].round != points[i].round) {
      CompleteEstimates(std::span(estimates).subspan(round_start), record.replicas());
    }
  }
  if (estimates.empty() || estimates.back().unsettled != 0) return estimates;
  for (const int round : longest_schedule_) {
    for (std::size_t i = round_start; i < points.size() && round > points.back().round; ++i) {
      estimates.push_back(estimates[i]);
      estimates.back().round = round;
    }
  }
  return estimates;
}

std::set<std::vector<int>> Estimator::ListRoundSchedules() const {
  std::set<std::vector<int>> schedules = schedules_;
  if (!longest_schedule_.empty()) schedules.insert(longest_schedule_);
  return schedules;
}

void Estimator::CompleteEstimates(std::span<Estimate> estimates, int replica_count) const {
  double unsettled = NAN;
  for (const Estimate& estimate : estimates) {
    if (metrics_[estimate.metric] != "converged") continue;
    unsettled = std::round((1 - estimate.statistics.mean) * replica_count);
  }
  for (Estimate& estimate : estimates) {
    estimate.unsettled = unsettled;
    const bool omits_unsettled = unsettled > 0 && metrics_[estimate.metric] == "converged_at";
    const int sample_size = replica_count - (omits_unsettled ? static_cast<int>(unsettled) : 0);
    if (sample_size < 2) continue;
    estimate.se = estimate.statistics.sd / std::sqrt(sample_size);
    const double margin = ComputeMargin(estimate.se, sample_size);
    estimate.ci_low = estimate.statistics.mean - margin;
    estimate.ci_high = estimate.statistics.mean + margin;
  }
}

PooledMean PoolCells(std::span<const PoolMember> members) {
  const auto n = static_cast<double>(members.size());
  double mean = 0;
  for (const PoolMember& member : members) mean += member.mean;
  mean /= n;
  if (members.size() < 2) return {n, mean, NAN, NAN, NAN};

  double variance = 0;
  std::map<std::int64_t, double> se_by_seed;
  for (const PoolMember& member : members) {
    const auto [entry, is_new] = se_by_seed.try_emplace(member.keys[0], 0);
    if (!is_new) variance += 2 * entry->second * member.se / (n * (n - 1));
    entry->second += member.se;
  }
  double sample_size = n;
  for (std::size_t k = 1; k < members[0].keys.size(); ++k) {
    std::map<std::int64_t, double> deviations;
    for (const PoolMember& member : members) deviations[member.keys[k]] += member.mean - mean;
    const auto cluster_count = static_cast<double>(deviations.size());
    const double correction = cluster_count > 1 ? cluster_count / (cluster_count - 1) : NAN;
    for (const auto& [key, sum] : deviations) variance += correction * sum * sum / (n * n);
    sample_size = std::min(sample_size, cluster_count);
  }
  const double se = std::sqrt(variance);
  const double margin = ComputeMargin(se, static_cast<int>(sample_size));
  return {n, mean, se, mean - margin, mean + margin};
}

}  // namespace hannan
