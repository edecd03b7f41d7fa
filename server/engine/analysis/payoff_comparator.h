#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "server/engine/model/table.h"

namespace hannan {

// Compares one player's payoffs. Two that differ only by rounding are equal, as (1 - 0.9) / 2 and
// 1 - 0.95 are, so that an analysis does not depend on the payoffs' units.
class PayoffComparator {
 public:
  PayoffComparator(const Table& table, int player) {
    for (const double payoff : table.rows(player)) {
      largest_payoff_ = std::max(largest_payoff_, std::abs(payoff));
    }
    for (const double action_value : table.roles()[player].grid_values) {
      largest_action_value_ = std::max(largest_action_value_, std::abs(action_value));
    }
    max_tolerance_ = kRelativeError * std::max(largest_payoff_, largest_action_value_);
  }

  // Returns a - b, or 0 if that is a rounding error.
  double Subtract(double a, double b) const {
    const double difference = a - b;
    if (std::abs(difference) > max_tolerance_) return difference;
    // A payoff has the rounding error of its operands: a price or a bid, or a number as large as
    // the other payoffs. The factor 1000 keeps one huge penalty from making all others equal.
    const double operand = std::min(largest_payoff_, 1000 * std::max(std::abs(a), std::abs(b)));
    return std::abs(difference) > kRelativeError * std::max(operand, largest_action_value_)
               ? difference
               : 0;
  }

 private:
  static constexpr double kRelativeError = 4 * std::numeric_limits<double>::epsilon();

  double largest_payoff_ = 0;
  double largest_action_value_ = 0;
  double max_tolerance_;
};

// Returns one comparator for each player.
inline std::vector<PayoffComparator> MakePayoffComparators(const Table& table) {
  std::vector<PayoffComparator> comparators;
  for (int i = 0; i < table.player_count(); ++i) comparators.emplace_back(table, i);
  return comparators;
}

}  // namespace hannan
