#include "server/engine/analysis/pure_equilibria.h"

#include <cmath>

#include "server/engine/analysis/payoff_comparator.h"

namespace hannan {

std::vector<PureEquilibrium> FindPureEquilibria(const Table& table, std::size_t max_count) {
  const auto comparators = MakePayoffComparators(table);
  std::vector<bool> is_equilibrium(table.profile_count(), true);
  for (int i = 0; i < table.player_count(); ++i) {
    const Index size = table.action_count(i);
    const Index stride = table.stride(i);
    for (Index row_index = 0; size > 1 && row_index < table.profile_count() / size; ++row_index) {
      const auto row = table.rows(i).subspan(row_index * size, size);
      const double best_payoff = std::ranges::max(row);
      const Index first = row_index % stride + row_index / stride * stride * size;
      for (Index a = 0; a < size; ++a) {
        if (comparators[i].Subtract(row[a], best_payoff) < 0) {
          is_equilibrium[first + a * stride] = false;
        }
      }
    }
  }
  std::vector<PureEquilibrium> equilibria;
  for (Index p = 0; p < table.profile_count() && equilibria.size() < max_count; ++p) {
    if (!is_equilibrium[p]) continue;
    PureEquilibrium& equilibrium = equilibria.emplace_back(PureEquilibrium{.profile = p});
    for (int i = 0; i < table.player_count(); ++i) {
      const Index action = table.GetAction(p, i);
      double margin = HUGE_VAL;
      for (Index a = 0; a < table.action_count(i); ++a) {
        if (a == action) continue;
        margin = std::min(
            margin, comparators[i].Subtract(table.payoff(i, p),
                                            table.payoff(i, p + (a - action) * table.stride(i))));
      }
      equilibrium.actions.push_back(static_cast<int>(action));
      equilibrium.margins.push_back(margin);
    }
  }
  std::ranges::sort(equilibria, {}, &PureEquilibrium::actions);
  return equilibria;
}

bool IsGeneric(const Table& table) {
  std::vector<double> row;
  for (int i = 0; i < table.player_count(); ++i) {
    const auto is_tie = [comparator = PayoffComparator(table, i)](double a, double b) {
      return comparator.Subtract(a, b) == 0;
    };
    for (auto start = table.rows(i).begin(); start != table.rows(i).end();
         start += table.action_count(i)) {
      row.assign(start, start + table.action_count(i));
      std::ranges::sort(row);
      if (std::ranges::adjacent_find(row, is_tie) != row.end()) return false;
    }
  }
  return true;
}

Stability ComputeGlobalStability(const Table& table, const PureEquilibrium& equilibrium) {
  const auto comparators = MakePayoffComparators(table);
  Stability tightest{HUGE_VAL, equilibrium.profile};
  for (Index p = 0; p < table.profile_count() && tightest.mu > 0; ++p) {
    double gain = 0;  // Sum of the gains from unilaterally returning to the equilibrium.
    double gain_magnitude = 0;
    int deviator_count = 0;
    for (int i = 0; i < table.player_count(); ++i) {
      const Index action_offset = equilibrium.actions[i] - table.GetAction(p, i);
      if (action_offset == 0) continue;
      const double player_gain = comparators[i].Subtract(
          table.payoff(i, p + action_offset * table.stride(i)), table.payoff(i, p));
      gain += player_gain;
      gain_magnitude += std::abs(player_gain);
      ++deviator_count;
    }
    if (std::abs(gain) <= 1e-12 * gain_magnitude) gain = 0;
    if (deviator_count > 0 && gain / deviator_count < tightest.mu) {
      tightest = {gain / deviator_count, p};
    }
  }
  return tightest;
}

std::optional<double> FindConstantSum(const Table& table) {
  if (table.player_count() != 2) return std::nullopt;
  const double sum = table.payoff(0, 0) + table.payoff(1, 0);
  const auto [low, high] = std::ranges::minmax(table.rows(0));
  const double tolerance = 1e-14 * std::max({std::abs(low), std::abs(high), std::abs(sum)});
  for (Index p = 0; p < table.profile_count(); ++p) {
    if (std::abs(table.payoff(0, p) + table.payoff(1, p) - sum) > tolerance) return std::nullopt;
  }
  return sum;
}

Batch GetRowPlayerPayoffs(const Table& table) {
  Batch payoffs(table.action_count(0), table.action_count(1));
  for (Index p = 0; p < table.profile_count(); ++p) {
    payoffs(table.GetAction(p, 0), table.GetAction(p, 1)) = table.payoff(0, p);
  }
  return payoffs;
}

}  // namespace hannan
