#include "server/engine/match/summary_details.h"

#include "server/engine/analysis/greedy_play.h"

namespace hannan {

void AddSummaryDetails(const Plan& plan, const Batch& values, const std::vector<SavedState>& states,
                       v1::Summary& summary) {
  constexpr Index kMaxPoints = 2500;
  constexpr Index kMaxProfiles = 10'000;
  const Index point_count = std::min(values.replicas(), kMaxPoints);
  for (Index s = 0; s < std::ssize(plan.series()); ++s) {
    const Series& series = plan.series()[s];
    if (series.traits.role == SeriesTraits::Role::kConverged) {
      summary.set_unsettled(static_cast<int>(std::ranges::count(values.row(s), 0)));
    }
    if (series.traits.role != SeriesTraits::Role::kBasinStart) continue;
    v1::Coordinate& coordinate = *summary.add_basins();
    coordinate.set_player(series.player);
    coordinate.set_component(static_cast<int>(series.component));
    for (Index r = 0; r < point_count; ++r) {
      coordinate.add_start(static_cast<float>(values(s, r)));
      coordinate.add_end(static_cast<float>(values(s + 1, r)));
    }
  }
  if (plan.seat_count() != 2 || !plan.metrics().has(v1::METRIC_GROUP_DEVIATION)) return;
  for (const int i : {0, 1}) {
    const StateArray* policy = FindArray(states[i], "policy");
    if (policy == nullptr || policy->width() == 1 || policy->width() > kMaxProfiles) continue;
    for (Index profile = 0; profile < policy->width(); ++profile) {
      double sum = 0;
      for (Index r = 0; r < values.replicas(); ++r) {
        sum += GetActionValue(plan.game().role(i),
                              static_cast<Index>(policy->replica_cells(r)[profile]));
      }
      summary.mutable_players(i)->add_strategy_map(static_cast<float>(sum / summary.replicas()));
    }
  }
}

}  // namespace hannan
