#include "server/engine/metrics/statistics.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "common/loops.h"

namespace hannan {

namespace {

constexpr std::array kQuantileLevels = {0.05, 0.5, 0.95};
constexpr Index kBinCount = 1024;

// Finds quantiles by sorting only the values in the histogram bins that contain them.
class QuantileFinder {
 public:
  // Sorts enough of `values` to find the ranks on either side of each of kQuantileLevels.
  void Prepare(std::span<const double> values, double low, double high) {
    const double scale = (kBinCount - 1) / (high - low);
    const bool binned = std::ssize(values) > 256 && scale > 0 && std::isfinite(scale);
    skipped_ = {};
    binned ? CopySelectedBins(values, low, scale) : sorted_.assign(values.begin(), values.end());
    // The sorter pads with the largest finite number, so infinities are set aside first.
    const auto infinite = std::ranges::partition(sorted_, [](double x) { return x < HUGE_VAL; });
    sorter_(sorted_.data(), sorted_.size() - infinite.size(), hwy::SortAscending());
  }

  double GetQuantile(std::size_t level, double n) const {
    const double position = kQuantileLevels[level] * (n - 1);
    const double below = sorted_[static_cast<Index>(position) - skipped_[level]];
    const double above = sorted_[static_cast<Index>(std::ceil(position)) - skipped_[level]];
    return std::isinf(below) || below == above
               ? below
               : below + (position - std::floor(position)) * (above - below);
  }

 private:
  void CopySelectedBins(std::span<const double> values, double low, double scale) {
    bins_.resize(values.size());
    ForEach(std::ssize(values), [=, bins = bins_.data()](Index i) {
      bins[i] = static_cast<std::int32_t>((values[i] - low) * scale);
    });
    std::array<std::int32_t, kBinCount> counts{};
    for (const std::int32_t bin : bins_) ++counts[bin];
    std::array<bool, kBinCount> is_selected{};
    Index bin = 0;
    Index preceding_count = 0;  // Values in earlier bins; `skipped` counts the unselected ones.
    Index skipped = 0;
    for (std::size_t level = 0; level < kQuantileLevels.size(); ++level) {
      const double position = kQuantileLevels[level] * static_cast<double>(values.size() - 1);
      for (const double rank : {std::floor(position), std::ceil(position)}) {
        for (; preceding_count + counts[bin] <= static_cast<Index>(rank);
             preceding_count += counts[bin++]) {
          skipped += is_selected[bin] ? 0 : counts[bin];
        }
        is_selected[bin] = true;
      }
      skipped_[level] = skipped;
    }
    sorted_.resize(values.size());
    double* end = sorted_.data();
    for (std::size_t i = 0; i < values.size(); ++i) {
      *end = values[i];
      end += is_selected[bins_[i]] ? 1 : 0;
    }
    sorted_.resize(end - sorted_.data());
  }

  hwy::Sorter sorter_;
  std::vector<std::int32_t> bins_;
  std::vector<double> sorted_;
  std::array<Index, kQuantileLevels.size()> skipped_{};  // Lower values not in sorted_.
};

}  // namespace

Statistics Summarize(std::span<const double> values) {
  const auto n = static_cast<double>(values.size());
  double sum = 0;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const double value : values) {
    sum += value;
    low = Min(low, value);
    high = Max(high, value);
  }
  const double mean = sum / n;
  if (std::isnan(mean)) return {mean, mean, mean, mean, mean};
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const double sd = std::isinf(mean) ? HUGE_VAL : std::sqrt(squares / std::max(n - 1, 1.0));
  if (low == high) return {mean, sd, low, low, low};

  thread_local QuantileFinder finder;
  finder.Prepare(values, low, high);
  return {mean, sd, finder.GetQuantile(0, n), finder.GetQuantile(1, n), finder.GetQuantile(2, n)};
}

v1::Statistics ToMessage(const Statistics& statistics) {
  v1::Statistics message;
  message.set_mean(statistics.mean);
  message.set_sd(statistics.sd);
  message.set_q05(statistics.q05);
  message.set_q50(statistics.q50);
  message.set_q95(statistics.q95);
  return message;
}

}  // namespace hannan
