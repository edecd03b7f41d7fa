#include "server/engine/analysis/support_estimation.h"

#include <Eigen/Core>
#include <algorithm>
#include <numeric>

namespace hannan {
namespace {

// Predictive regret matching+: Farina, Kroer and Sandholm, "Faster game solving via predictive
// Blackwell approachability" (2021). Single precision suffices for an estimate.
class RegretMatcher {
 public:
  // `payoffs` has a row for each of this player's actions, and a column for each of the opponent's.
  explicit RegretMatcher(Eigen::MatrixXf payoffs)
      : payoffs_(std::move(payoffs)),
        strategy_(
            Eigen::ArrayXf::Constant(payoffs_.rows(), 1 / static_cast<float>(payoffs_.rows()))),
        regret_(Eigen::ArrayXf::Zero(payoffs_.rows())),
        gain_(regret_),
        support_scores_(regret_) {}

  void Update(const RegretMatcher& opponent, float weight) {
    gain_.setZero();
    for (Index k = 0; k < payoffs_.cols(); ++k) {
      if (opponent.strategy_[k] > 0) gain_ += opponent.strategy_[k] * payoffs_.col(k).array();
    }
    gain_ -= (gain_ * strategy_).sum();
    regret_ = (regret_ + gain_).max(0);
    const Eigen::ArrayXf predicted = (regret_ + gain_).max(0);
    if (const float sum = predicted.sum(); sum > 0) strategy_ = predicted / sum;
    support_scores_ += weight * (strategy_ + gain_);
  }

  // At an equilibrium an action has either positive probability or a non-positive gain, so the sign
  // of its score indicates whether it is in the support.
  Index support_size() const { return (support_scores_ > 0).count(); }

  std::vector<int> GetTopActions(Index count) const {
    std::vector<int> actions(support_scores_.size());
    std::iota(actions.begin(), actions.end(), 0);
    std::ranges::stable_sort(actions, std::greater(), [&](int k) { return support_scores_[k]; });
    actions.resize(count);
    return actions;
  }

 private:
  Eigen::MatrixXf payoffs_;
  Eigen::ArrayXf strategy_, regret_, gain_, support_scores_;
};

}  // namespace

std::optional<std::array<std::vector<int>, 2>> EstimateSupports(const Batch& payoffs) {
  const auto transposed = Eigen::ArrayXXd::Map(payoffs.data(), payoffs.replicas(), payoffs.rows());
  const double low = transposed.minCoeff();
  const Eigen::MatrixXf scaled =
      ((transposed - low) / (transposed.maxCoeff() - low) - 0.5).cast<float>();
  RegretMatcher row(scaled.transpose());
  RegretMatcher column(-scaled);
  const Index max_size = std::min(payoffs.rows(), payoffs.replicas());
  for (Index t = 1; t <= max_size; ++t) {
    const auto weight = static_cast<float>(t * t);
    row.Update(column, weight);
    column.Update(row, weight);
  }
  const Index size =
      std::clamp<Index>((row.support_size() + column.support_size()) / 2, 1, max_size);
  if (std::abs(row.support_size() - column.support_size()) > size / 10) return std::nullopt;
  return std::array{row.GetTopActions(size), column.GetTopActions(size)};
}

}  // namespace hannan
