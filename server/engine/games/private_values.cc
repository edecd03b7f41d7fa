#include "server/engine/games/private_values.h"

#include <cmath>
#include <set>

#include "common/limits.h"
#include "common/loops.h"
#include "server/engine/games/games.h"

namespace hannan {
namespace {

std::vector<double> ComputeMidpoints(double lower, double upper, int cell_count) {
  std::vector<double> points(cell_count);
  for (int k = 0; k < cell_count; ++k) {
    points[k] = lower + (upper - lower) * (2 * k + 1) / (2 * cell_count);
  }
  return points;
}

double IntegerPower(double x, Index n) {
  double product = 1;
  for (Index i = 0; i < n; ++i) product *= x;
  return product;
}

}  // namespace

absl::StatusOr<ValueDistribution> ValueDistribution::CreateUniform(
    const v1::PrivateValues::Uniform& spec) {
  if (!(spec.upper() > spec.lower())) {
    return PrependField("upper", Invalid("must exceed `lower`, which is ", spec.lower()));
  }
  if (spec.has_levels()) {
    HANNAN_RETURN_IF_ERROR(CheckRange("levels", spec.levels(), 1, limits::kMaxLevels));
  }
  ValueDistribution values;
  values.lower_ = spec.lower();
  values.upper_ = spec.upper();
  values.uniform_ = true;
  values.levels_ = ComputeMidpoints(spec.lower(), spec.upper(), spec.levels());
  values.cells_ =
      spec.has_levels() ? values.levels_ : ComputeMidpoints(spec.lower(), spec.upper(), 20);
  return values;
}

absl::StatusOr<ValueDistribution> ValueDistribution::CreateListed(
    const v1::PrivateValues::Listed& spec) {
  const std::set<double> distinct(spec.values().begin(), spec.values().end());
  if (distinct.empty() || std::ssize(distinct) != spec.values_size() ||
      spec.values_size() > limits::kMaxLevels) {
    return PrependField("values",
                        Invalid("needs 1 to ", limits::kMaxLevels, " numbers, each once"));
  }
  std::vector<double> probabilities(spec.probabilities().begin(), spec.probabilities().end());
  if (probabilities.empty()) probabilities.assign(distinct.size(), 1.0 / spec.values_size());
  HANNAN_RETURN_IF_ERROR(
      CheckLength("probabilities", std::ssize(probabilities), spec.values_size(), "value"));
  ValueDistribution values;
  HANNAN_ASSIGN_OR_RETURN(values.cumulative_,
                          PrependField("probabilities", ComputeThresholds(probabilities)));
  values.lower_ = *distinct.begin();
  values.upper_ = *distinct.rbegin();
  values.levels_.assign(spec.values().begin(), spec.values().end());
  values.cells_ = values.levels_;
  return values;
}

absl::StatusOr<std::vector<ValueDistribution>> ValueDistribution::Read(const v1::Auction& auction) {
  std::vector<ValueDistribution> bidders;
  if (auction.private_values().empty()) {
    HANNAN_RETURN_IF_ERROR(CheckPlayerCount("values", auction.values_size()));
  } else if (!auction.values().empty()) {
    return PrependField("private_values", Invalid("cannot go with `values`; keep one"));
  }
  for (const double value : auction.values()) {
    v1::PrivateValues::Listed fixed_value;
    fixed_value.add_values(value);
    HANNAN_ASSIGN_OR_RETURN(bidders.emplace_back(), CreateListed(fixed_value));
  }
  Index cell_count = 0;
  for (int e = 0; e < auction.private_values_size(); ++e) {
    const v1::PrivateValues& entry = auction.private_values(e);
    const std::string field = MakeElementPath("private_values", e);
    const int count = entry.has_count() ? entry.count() : 1;
    HANNAN_RETURN_IF_ERROR(CheckRange(
        field + ".count", count, 1, static_cast<double>(limits::kMaxSeats - std::ssize(bidders))));
    if (!entry.has_uniform() && !entry.has_listed()) {
      return PrependField(
          field,
          Invalid("needs `uniform: {lower, upper, levels}` or `listed: {values, probabilities}`"));
    }
    HANNAN_ASSIGN_OR_RETURN(const ValueDistribution values,
                            entry.has_uniform()
                                ? PrependField(field + ".uniform", CreateUniform(entry.uniform()))
                                : PrependField(field + ".listed", CreateListed(entry.listed())));
    cell_count += count * std::ssize(values.cells_);
    if (cell_count > limits::kMaxActions) {
      return PrependField(field, Invalid("has too many values: the bidders may have ",
                                         limits::kMaxActions, " in total, not ", cell_count));
    }
    bidders.insert(bidders.end(), count, values);
  }
  return bidders;
}

Index ValueDistribution::FindCell(double value) const {
  const auto count = static_cast<double>(cells_.size());
  return static_cast<Index>(Min((value - lower_) / (upper_ - lower_) * count, count - 1));
}

std::optional<double> ComputeBayesNashBid(const v1::Auction& auction,
                                          const std::vector<ValueDistribution>& bidders, int bidder,
                                          double value) {
  if (!auction.budgets().empty() || bidders.size() < 2) return std::nullopt;
  const ValueDistribution& distribution = bidders[bidder];
  const double reserve =
      auction.has_reserve() ? Max(auction.reserve(), distribution.lower()) : distribution.lower();
  if (auction.price() == v1::Auction::PRICE_SECOND) return value < reserve ? NAN : value;
  if (!std::ranges::all_of(bidders, &ValueDistribution::uniform)) return std::nullopt;

  const auto has_same_support = [&](const ValueDistribution& other) {
    return other.lower() == distribution.lower() && other.upper() == distribution.upper();
  };
  const Index n = std::ssize(bidders);
  if (std::ranges::all_of(bidders, has_same_support)) {
    if (value < reserve) return NAN;
    // The bid is the value minus the integral of the winning probability from the reserve to the
    // value, divided by the winning probability at the value.
    const double excess = value - distribution.lower();
    const double first_price =
        value - excess * (1 - IntegerPower((reserve - distribution.lower()) / excess, n)) /
                    static_cast<double>(n);
    if (auction.price() == v1::Auction::PRICE_FIRST) return first_price;
    return first_price *
           IntegerPower(excess / (distribution.upper() - distribution.lower()), n - 1);
  }
  const ValueDistribution& rival = bidders[bidder == 0 ? 1 : 0];
  if (n > 2 || auction.price() != v1::Auction::PRICE_FIRST || reserve != 0 ||
      distribution.lower() != 0 || rival.lower() != 0) {
    return std::nullopt;
  }
  const double k =
      1 / (rival.upper() * rival.upper()) - 1 / (distribution.upper() * distribution.upper());
  return value / (1 + std::sqrt(1 + k * value * value));
}

}  // namespace hannan
