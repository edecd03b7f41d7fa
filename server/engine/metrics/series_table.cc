#include "server/engine/metrics/series_table.h"

#include "server/engine/metrics/statistics.h"

namespace hannan {

SeriesTable::SeriesTable(const Game& game, const Metrics& metrics, const Round& round)
    : game_(&game) {
  ReadAllMetrics(metrics, round, MetricWriter(game, series_));
  metric_series_count_ = std::ssize(series_);
  for (Index s = 0; s < metric_series_count_; ++s) {
    if (!series_[s].first_member_row) continue;
    const Series source = series_[s];
    member_row_count_ += game.role(source.player).member_count();
    using enum SeriesTraits::Role;
    if (source.traits.role != kMeanPayoff && source.traits.role != kRegret) continue;
    quantile_sources_.push_back(s);
    for (const char* suffix : {"_q05", "_q50", "_q95"}) {
      series_.push_back({source.name + suffix, source.player});
    }
  }
}

void SeriesTable::Read(const Metrics& metrics, const Round& round, ReplicaRange replicas,
                       Batch& values) const {
  ReadAllMetrics(metrics, round, MetricWriter(*game_, values, replicas, std::ssize(series_)));
  Index row = metric_series_count_;
  std::vector<double> member_values;
  for (const Index s : quantile_sources_) {
    member_values.resize(game_->role(series_[s].player).member_count());
    const Index first_row = GetMemberRow(s, 0);
    for (Index r = replicas.first; r < replicas.first + replicas.count; ++r) {
      for (Index m = 0; m < std::ssize(member_values); ++m) {
        member_values[m] = values(first_row + m, r);
      }
      const Statistics statistics = Summarize(member_values);
      values(row, r) = statistics.q05;
      values(row + 1, r) = statistics.q50;
      values(row + 2, r) = statistics.q95;
    }
    row += 3;
  }
}

}  // namespace hannan
