#include "server/store/sweep/curve_view.h"

#include "server/store/sweep/drawn_axis.h"

namespace hannan {
namespace {

constexpr double kMaxPointCount = 200'000;  // About 25 bytes each.
constexpr int kMinRoundCount = 20;

using Pool = std::vector<int>;  // The indices of the pooled axes.

struct DrawnPoint {
  int round, series;
  double mean, se, margin;
};

struct DrawnCell {
  std::vector<int> value_indices;
  std::uint64_t seed;
  bool is_unsettled;
  std::vector<DrawnPoint> points;
};

// At least one axis remains unpooled, for the chart's lines.
std::vector<Pool> ListPools(const std::vector<int>& sizes) {
  std::vector<Pool> pools = {{}};
  for (std::size_t i = 0; i < pools.size(); ++i) {
    if (pools[i].size() + 1 >= std::min<std::size_t>(sizes.size(), 3)) continue;
    for (int a = pools[i].empty() ? 0 : pools[i].back() + 1; a < std::ssize(sizes); ++a) {
      if (sizes[a] == 1) continue;
      pools.push_back(pools[i]);
      pools.back().push_back(a);
    }
  }
  return pools;
}

double CountCurvesPerSeries(const std::vector<int>& sizes, const std::vector<Pool>& pools) {
  double total = 0;
  for (const Pool& pool : pools) {
    double count = 1;
    for (int a = 0; a < std::ssize(sizes); ++a) {
      if (!std::ranges::contains(pool, a)) count *= sizes[a];
    }
    total += count;
  }
  return total;
}

// Selects about `count` rounds of each schedule: half evenly by index, and half evenly by round.
std::set<int> SelectRounds(const std::set<std::vector<int>>& schedules, int count) {
  std::set<int> selected;
  for (const std::vector<int>& rounds : schedules) {
    if (std::ssize(rounds) <= count) selected.insert(rounds.begin(), rounds.end());
    for (int k = 0; k < count / 2 && std::ssize(rounds) > count; ++k) {
      selected.insert(rounds[GetSpacedIndex(k, count / 2, std::ssize(rounds))]);
      const int round = GetSpacedIndex(k, count / 2, std::int64_t{rounds.back()} + 1);
      if (const auto next = std::ranges::lower_bound(rounds, round); next != rounds.end()) {
        selected.insert(*next);
      }
    }
  }
  return selected;
}

// Adds a curve for each series of `cells`, which differ only in the axes of `pool`.
void AddGroupCurves(const std::vector<int>& at, const std::vector<const DrawnCell*>& cells,
                    const Pool& pool, v1::CurveView& view) {
  std::vector<std::vector<std::int64_t>> keys;
  keys.reserve(cells.size());
  std::map<int, std::map<int, std::vector<PoolMember>>> members;  // By series and round.
  std::map<std::pair<int, int>, double> unpooled_margins;
  for (const DrawnCell* cell : cells) {
    keys.push_back({static_cast<std::int64_t>(cell->seed)});
    for (const int a : pool) keys.back().push_back(cell->value_indices[a]);
    for (const DrawnPoint& point : cell->points) {
      members[point.series][point.round].push_back({point.mean, point.se, keys.back()});
      if (pool.empty()) unpooled_margins[{point.series, point.round}] = point.margin;
    }
  }
  for (const auto& [series, by_round] : members) {
    v1::CurveView::Curve& curve = *view.add_curves();
    curve.mutable_at()->Assign(at.begin(), at.end());
    curve.set_series(series);
    curve.set_unsettled(static_cast<int>(std::ranges::count_if(cells, &DrawnCell::is_unsettled)));
    for (const auto& [round, group] : by_round) {
      curve.set_cells(std::max(curve.cells(), static_cast<int>(group.size())));
    }
    for (const auto& [round, group] : by_round) {
      if (std::ssize(group) < curve.cells()) continue;  // Cells may record different rounds.
      const PooledMean pooled = PoolCells(group);
      curve.add_round(round);
      curve.add_mean(static_cast<float>(pooled.mean));
      curve.add_margin(static_cast<float>(pool.empty() ? unpooled_margins[{series, round}]
                                                       : pooled.ci_high - pooled.mean));
    }
  }
}

void AddPoolCurves(const std::vector<DrawnCell>& cells, const std::vector<DrawnAxis>& axes,
                   const Pool& pool, v1::CurveView& view) {
  view.add_pools()->mutable_parameters()->Assign(pool.begin(), pool.end());
  std::map<std::vector<int>, std::vector<const DrawnCell*>> groups;
  for (const DrawnCell& cell : cells) {
    std::vector<int> at;
    for (int a = 0; a < std::ssize(axes); ++a) {
      const auto found = axes[a].indices.find(cell.value_indices[a]);
      if (std::ranges::contains(pool, a)) {
        at.push_back(-1);
      } else if (found != axes[a].indices.end()) {
        at.push_back(found->second);
      }
    }
    if (at.size() == axes.size()) groups[at].push_back(&cell);
  }
  for (const auto& [at, group] : groups) AddGroupCurves(at, group, pool, view);
}

}  // namespace

absl::StatusOr<v1::CurveView> BuildCurveView(const Sweep& sweep, const CellScan& scan,
                                             const Estimator& estimator) {
  v1::CurveView view;
  std::map<std::pair<int, int>, int> series_indices;  // By metric and player.
  for (const auto& [metric, player] : estimator.series()) {
    if (estimator.metrics()[metric].ends_with(']')) continue;
    series_indices[{metric, player}] = view.series_size();
    v1::JobRecord::Row& series = *view.add_series();
    series.set_metric(estimator.metrics()[metric]);
    if (player != kWholeGame) series.set_player(player);
  }
  std::vector<int> sizes;
  for (const v1::Sweep::Axis& axis : sweep.plan().axes()) sizes.push_back(axis.values_size());
  const std::vector<Pool> pools = ListPools(sizes);
  const auto count_rounds = [&] {
    return kMaxPointCount / std::max(view.series_size(), 1) / CountCurvesPerSeries(sizes, pools);
  };
  while (count_rounds() < kMinRoundCount && std::ranges::max(sizes) > 2) {
    int& size = *std::ranges::max_element(sizes);
    size = std::max(2, static_cast<int>(0.75 * size));
  }
  const std::set<int> rounds = SelectRounds(
      estimator.ListRoundSchedules(), std::max(kMinRoundCount, static_cast<int>(count_rounds())));

  std::vector<DrawnCell> cells;
  HANNAN_RETURN_IF_ERROR(scan([&](const v1::JobRecord& record) -> absl::Status {
    HANNAN_ASSIGN_OR_RETURN(const std::vector<Estimate> estimates, estimator.ListCurves(record));
    if (estimates.empty()) return absl::OkStatus();
    cells.push_back(
        {sweep.GetValueIndices(record.job()), record.seed(), estimates.back().unsettled > 0, {}});
    for (const Estimate& estimate : estimates) {
      const auto series = series_indices.find({estimate.metric, estimate.player});
      if (series == series_indices.end() || !rounds.contains(estimate.round)) continue;
      const double mean = estimate.statistics.mean;
      cells.back().points.push_back(
          {estimate.round, series->second, mean, estimate.se, estimate.ci_high - mean});
    }
    return absl::OkStatus();
  }));

  std::vector<DrawnAxis> axes;
  for (int a = 0; a < std::ssize(sizes); ++a) {
    const v1::Sweep::Axis& axis = sweep.plan().axes(a);
    const auto is_seed = [&](const DrawnCell& cell) {
      return axis.values(cell.value_indices[a]) == absl::StrCat(cell.seed);
    };
    const auto has_other_seed = [&](const DrawnCell& cell) { return cell.seed != cells[0].seed; };
    v1::CurveView::Parameter& parameter = *view.add_parameters();
    *parameter.mutable_axis() = axes.emplace_back(sweep, a, sizes[a]).axis;
    parameter.set_sampled(axis.values_size() > 2 && std::ranges::all_of(cells, is_seed) &&
                          std::ranges::any_of(cells, has_other_seed));
  }
  for (const Pool& pool : pools) AddPoolCurves(cells, axes, pool, view);
  return view;
}

}  // namespace hannan
