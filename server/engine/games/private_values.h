#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "common/batch.h"
#include "hannan/v1/game.pb.h"

namespace hannan {

// The distribution of one bidder's value. A fixed value is a list of one.
class ValueDistribution {
 public:
  // Returns a distribution for each bidder.
  static absl::StatusOr<std::vector<ValueDistribution>> Read(const v1::Auction& auction);

  double lower() const { return lower_; }
  double upper() const { return upper_; }
  bool uniform() const { return uniform_; }
  // Empty for a continuous distribution.
  const std::vector<double>& levels() const { return levels_; }

  // Bids are averaged over cells of values: the levels, or 20 equal parts of an interval.
  const std::vector<double>& cells() const { return cells_; }
  Index FindCell(double value) const;

  // Maps a uniform variate to a value and its level. The level is 0 if there are no levels.
  std::pair<double, Index> Draw(double u) const {
    if (levels_.empty()) return {lower_ + u * (upper_ - lower_), 0};
    const Index level = uniform_ ? static_cast<Index>(u * static_cast<double>(levels_.size()))
                                 : std::ranges::upper_bound(cumulative_, u) - cumulative_.begin();
    return {levels_[level], level};
  }

 private:
  static absl::StatusOr<ValueDistribution> CreateUniform(const v1::PrivateValues::Uniform& spec);
  static absl::StatusOr<ValueDistribution> CreateListed(const v1::PrivateValues::Listed& spec);

  double lower_ = 0, upper_ = 0;
  bool uniform_ = false;
  std::vector<double> levels_, cells_;
  std::vector<double> cumulative_;  // From ComputeThresholds.
};

// Returns the bidder's Bayes-Nash bid at `value`, treating a uniform distribution with levels as
// continuous. Returns NaN below the reserve, where any losing bid is optimal, and nullopt if there
// is no closed form.
std::optional<double> ComputeBayesNashBid(const v1::Auction& auction,
                                          const std::vector<ValueDistribution>& bidders, int bidder,
                                          double value);

}  // namespace hannan
