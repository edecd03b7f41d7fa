#pragma once

#include <cmath>

#include "common/loops.h"
#include "server/engine/games/private_values.h"

namespace hannan {

// A validated auction spec.
struct AuctionRules {
  bool has_private_values() const { return !spec.private_values().empty(); }
  bool has_budgets() const { return !spec.budgets().empty(); }

  v1::Auction spec;
  std::vector<ValueDistribution> bidders;
  std::vector<double> grid;  // Empty if any bid from `min_bid` to `max_bid` is allowed.
  double min_bid = 0, max_bid = 0;
  double reserve = -HUGE_VAL;
  bool has_ratio_metrics = true;  // Whether to record revenue and efficiency.
};

// Computes a bid's allocation, price and payoff. `rival` is the highest other bid, and `tie` is the
// allocation if the two are equal.
struct PaymentRule {
  explicit PaymentRule(const AuctionRules& rules)
      : reserve(rules.reserve),
        min_price(Max(rules.reserve, rules.min_bid)),
        first_price_weight(rules.spec.price() == v1::Auction::PRICE_FIRST ? 1 : 0),
        second_price_weight(rules.spec.price() == v1::Auction::PRICE_SECOND ? 1 : 0),
        all_pay_weight(1 - first_price_weight - second_price_weight) {}

  double ComputeAllocation(double bid, double rival, double tie) const {
    const double share = (bid > rival ? 1 : 0) + (bid == rival ? tie : 0);
    return bid >= reserve ? share : 0.0;
  }
  // A bid that is capped by a budget can be below min_price.
  double ComputePrice(double bid, double rival) const {
    return first_price_weight * bid + second_price_weight * Min(Max(rival, min_price), bid);
  }
  double ComputePayoff(double value, double bid, double rival, double allocation) const {
    return allocation * (value - ComputePrice(bid, rival)) - all_pay_weight * bid;
  }

  double reserve, min_price;
  // The weight of the auction's price rule is 1, and the other two are 0.
  double first_price_weight, second_price_weight, all_pay_weight;
};

}  // namespace hannan
