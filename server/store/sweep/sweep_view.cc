#include "server/store/sweep/sweep_view.h"

#include <numeric>

#include "server/engine/metrics/samples.h"

namespace hannan {
namespace {

constexpr int kMaxDrawnRows = 100'000;  // About 60 bytes each.
constexpr int kMinCellLimit = 1'000;
constexpr int kMaxCellLimit = 10'000;
constexpr int kMaxListedFailures = 200;

}  // namespace

SweepViewBuilder::SweepViewBuilder(const Sweep& sweep, int max_row_count) : sweep_(sweep) {
  view_.set_spec_yaml(sweep.plan().spec_yaml());
  if (sweep.plan().has_study()) *view_.mutable_study() = sweep.plan().study();
  for (const auto& axis : sweep.plan().axes()) view_.add_sizes(axis.values_size());
  std::vector<int> counts(view_.sizes().begin(), view_.sizes().end());
  const int cell_limit =
      std::clamp(kMaxDrawnRows / std::max(max_row_count, 1), kMinCellLimit, kMaxCellLimit);
  while (std::reduce(counts.begin(), counts.end(), 1, std::multiplies()) > cell_limit) {
    --*std::ranges::max_element(counts);
  }
  for (int a = 0; a < std::ssize(counts); ++a) {
    *view_.add_axes() = axes_.emplace_back(sweep, a, counts[a]).axis;
  }
}

std::optional<int> SweepViewBuilder::FindDrawnIndex(int cell) const {
  const std::vector<int> indices = sweep_.GetValueIndices(cell);
  int drawn_index = 0;
  for (std::size_t a = 0; a < axes_.size(); ++a) {
    const auto found = axes_[a].indices.find(indices[a]);
    if (found == axes_[a].indices.end()) return std::nullopt;
    drawn_index = drawn_index * axes_[a].axis.values_size() + found->second;
  }
  return drawn_index;
}

void SweepViewBuilder::AddCell(const v1::JobRecord& record,
                               std::span<const Estimate> final_estimates) {
  if (!final_estimates.empty() && final_estimates[0].unsettled > 0) {
    view_.set_unsettled(view_.unsettled() + 1);
  }
  const bool failed = !record.error().empty();
  failed ? view_.set_failed(view_.failed() + 1) : view_.set_played(view_.played() + 1);
  if (failed && view_.failures_size() < kMaxListedFailures) {
    v1::SweepView::Failure& failure = *view_.add_failures();
    failure.set_cell(record.job());
    for (const std::string& value : sweep_.FormatValues(record.job())) failure.add_values(value);
    failure.set_error(record.error());
  }
  const std::optional<int> index = FindDrawnIndex(record.job());
  if (!index) return;
  failed ? view_.add_failed_places(*index) : view_.add_played_places(*index);
  for (const v1::JobRecord::Row& row : record.rows()) {
    if (!IsSampled({.player = row.player()})) continue;
    v1::SweepView::Series*& series =
        series_[{row.metric(), row.has_player() ? row.player() : kWholeGame}];
    if (series == nullptr) {
      series = view_.add_series();
      series->set_metric(row.metric());
      if (row.has_player()) series->set_player(row.player());
    }
    series->add_places(*index);
    series->add_mean(row.statistics().mean());
    series->add_q05(row.statistics().q05());
    series->add_q95(row.statistics().q95());
  }
}

}  // namespace hannan
