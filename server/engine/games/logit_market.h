#pragma once

#include <vector>

#include "absl/status/statusor.h"
#include "hannan/v1/game.pb.h"

namespace hannan {

// Logit demand: firm i sells the share w_i / (1 + sum w), where w_i = exp((quality_i - outside -
// p_i) / mu) is its weight relative to the outside good.
class LogitMarket {
 public:
  static absl::StatusOr<LogitMarket> Create(const v1::Pricing& spec);

  int firm_count() const { return static_cast<int>(costs_.size()); }
  double mu() const { return mu_; }
  double cost(int firm) const { return costs_[firm]; }
  // Returns ln w.
  double GetLogWeight(int firm, double price) const { return (advantages_[firm] - price) / mu_; }
  // `other_weight` is 1 plus the rivals' w.
  double ComputeProfit(int firm, double price, double other_weight) const;
  double ComputeBestPrice(int firm, double other_weight) const;

  // With no bounds on prices: the Nash equilibrium, and the prices that maximise the joint profit.
  std::vector<double> ComputeNashPrices() const;
  std::vector<double> ComputeMonopolyPrices() const;
  double ComputeJointProfit(const std::vector<double>& prices) const;

 private:
  LogitMarket() = default;

  std::vector<double> advantages_, costs_;
  double mu_ = 0;
};

}  // namespace hannan
