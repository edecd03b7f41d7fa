#pragma once

#include <vector>

#include "server/engine/model/metric.h"

namespace hannan {

// The series of a match, and the layout of the batch that holds their values: a row for each
// series, and then a row for each member in each series of a group. The payoff and the regret of a
// group also get series of their quantiles over its members.
class SeriesTable {
 public:
  SeriesTable() = default;
  // `game` must outlive the table. `round` may be any round of the metrics' block.
  SeriesTable(const Game& game, const Metrics& metrics, const Round& round);

  const std::vector<Series>& series() const { return series_; }
  Index row_count() const { return std::ssize(series_) + member_row_count_; }
  // Returns the row that holds the value of one of the seat's members in series s.
  Index GetMemberRow(Index s, Index member) const {
    const std::optional<Index>& first_row = series_[s].first_member_row;
    return first_row ? std::ssize(series_) + *first_row + member : s;
  }
  // The series that metrics write come first, and then the quantiles.
  Index metric_series_count() const { return metric_series_count_; }

  // Reads `metrics` into the columns `replicas` of `values`, which has row_count() rows.
  void Read(const Metrics& metrics, const Round& round, ReplicaRange replicas, Batch& values) const;

 private:
  const Game* game_ = nullptr;
  std::vector<Series> series_;
  Index metric_series_count_ = 0;
  Index member_row_count_ = 0;
  std::vector<Index> quantile_sources_;  // The series that have quantiles, in order.
};

}  // namespace hannan
