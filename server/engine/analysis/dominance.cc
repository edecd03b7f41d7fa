#include "server/engine/analysis/dominance.h"

#include <cmath>

#include "server/engine/analysis/matrix_game.h"
#include "server/engine/analysis/payoff_comparator.h"

namespace hannan {
namespace {

// Tests one player's actions for dominance against the other players' surviving profiles.
class DominanceTester {
 public:
  DominanceTester(const Table& table, const Dominance& state, int player,
                  const PayoffComparator& comparator, double& budget)
      : comparator_(comparator),
        action_count_(table.action_count(player)),
        actions_(state.survivors[player]),
        rows_{table.rows(player).data()},
        budget_(budget) {
    for (int other = 0; other < table.player_count(); ++other) {
      if (other == player || table.action_count(other) == 1) continue;
      std::vector<const double*> expanded_rows;
      for (const Index action : state.survivors[other]) {
        for (const double* row : rows_) {
          expanded_rows.push_back(row + action * table.GetRowStride(player, other));
        }
      }
      rows_ = std::move(expanded_rows);
    }
    is_best_response_.resize(action_count_);
    for (const double* row : rows_) {
      const double best_payoff =
          row[std::ranges::max(actions_, {}, [&](Index k) { return row[k]; })];
      for (const Index k : actions_) {
        is_best_response_[k] =
            is_best_response_[k] || comparator_.Subtract(row[k], best_payoff) == 0;
      }
    }
    budget_ -= static_cast<double>(rows_.size() * actions_.size());
  }

  bool MayBeDominated(Index a) const { return !is_best_response_[a]; }

  void TestPureDominance(Elimination& e) {
    for (const Index b : actions_) {
      double gap = HUGE_VAL;
      for (const double* row : rows_) {
        --budget_;
        gap = std::min(gap, comparator_.Subtract(row[b], row[e.action]));
        if (gap <= e.gap) break;
      }
      if (gap <= e.gap) continue;
      e.by_action = b;
      e.gap = e.action_gap = gap;
    }
  }

  // The largest gap is the value of the zero-sum game in which the player picks an alternative to
  // e.action, and an adversary picks the other players' profile.
  void TestMixedDominance(Elimination& e) {
    std::vector<Index> alternatives = actions_;
    std::erase(alternatives, e.action);
    if (alternatives.size() < 2 || CanRuleOutMixtures(e, alternatives)) return;
    const auto cell_count = static_cast<double>(alternatives.size() * rows_.size());
    budget_ -=
        1e5 + cell_count * (100 + static_cast<double>(std::min(alternatives.size(), rows_.size())));
    if (budget_ < 0) return;
    Batch advantage(std::ssize(alternatives), std::ssize(rows_));
    double scale = 0;
    for (Index b = 0; b < advantage.rows(); ++b) {
      for (Index s = 0; s < advantage.replicas(); ++s) {
        advantage(b, s) = comparator_.Subtract(rows_[s][alternatives[b]], rows_[s][e.action]);
        scale = std::max(scale, std::abs(advantage(b, s)));
      }
    }
    const std::optional<Maximin> best = SolveMatrixGame(advantage);
    if (!best) budget_ = -1;
    if (!best || best->value <= e.gap + 1e-12 * scale) return;
    e.gap = best->value;
    e.by_mixture.resize(action_count_);
    for (std::size_t b = 0; b < alternatives.size(); ++b) {
      e.by_mixture[alternatives[b]] = best->row[b];
    }
  }

 private:
  // No mixture has a larger gap if, against some belief about the other players, no alternative
  // gains more than e.gap. A few steps of fictitious play usually find such a belief.
  bool CanRuleOutMixtures(const Elimination& e, const std::vector<Index>& alternatives) {
    std::vector<double> profile_advantages(rows_.size());  // Summed over the steps.
    std::vector<double> alternative_advantages(alternatives.size());
    Index alternative = e.by_action.value_or(alternatives[0]);
    for (std::size_t step = 1; step <= std::min(alternatives.size(), rows_.size()); ++step) {
      for (std::size_t s = 0; s < rows_.size(); ++s) {
        profile_advantages[s] += rows_[s][alternative] - rows_[s][e.action];
      }
      const double* row =
          rows_[std::ranges::min_element(profile_advantages) - profile_advantages.begin()];
      for (std::size_t b = 0; b < alternatives.size(); ++b) {
        alternative_advantages[b] += row[alternatives[b]] - row[e.action];
      }
      const auto best = std::ranges::max_element(alternative_advantages);
      if (*best <= static_cast<double>(step) * e.gap) {
        budget_ -= static_cast<double>(step * (alternatives.size() + rows_.size()));
        return true;
      }
      alternative = alternatives[best - alternative_advantages.begin()];
    }
    return false;
  }

  PayoffComparator comparator_;
  Index action_count_;
  const std::vector<Index>& actions_;
  std::vector<const double*> rows_;
  std::vector<bool> is_best_response_;
  double& budget_;
};

}  // namespace

Dominance EliminateDominatedActions(const Table& table, DominanceOptions options) {
  Dominance state;
  for (int i = 0; i < table.player_count(); ++i) {
    state.survivors.push_back(MakeIndexRange(table.action_count(i)));
  }
  const auto comparators = MakePayoffComparators(table);
  double budget = options.max_comparisons;
  for (int pass = 1;; ++pass) {
    const std::size_t previous_count = state.eliminated.size();
    for (int i = 0; i < table.player_count() && budget >= 0; ++i) {
      if (state.survivors[i].size() == 1) continue;
      DominanceTester tester(table, state, i, comparators[i], budget);
      for (const Index a : state.survivors[i]) {
        if (budget < 0 || !tester.MayBeDominated(a)) continue;
        Elimination e{.pass = pass, .player = i, .action = a};
        tester.TestPureDominance(e);
        if (options.test_mixtures) tester.TestMixedDominance(e);
        if (e.gap > 0) state.eliminated.push_back(std::move(e));
      }
    }
    for (const Elimination& e : std::span(state.eliminated).subspan(previous_count)) {
      std::erase(state.survivors[e.player], e.action);
    }
    state.complete = budget >= 0;
    if (!state.complete || state.eliminated.size() == previous_count) return state;
  }
}

}  // namespace hannan
