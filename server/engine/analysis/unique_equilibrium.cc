#include "server/engine/analysis/unique_equilibrium.h"

#include <Eigen/LU>

#include "server/engine/analysis/dominance.h"
#include "server/engine/analysis/matrix_game.h"
#include "server/engine/analysis/payoff_comparator.h"
#include "server/engine/analysis/pure_equilibria.h"

namespace hannan {
namespace {

std::optional<Point> SolveByDominance(const Table& table) {
  const auto survivors = EliminateDominatedActions(table, kQuickPureDominance).survivors;
  Point point;
  Index first_profile = 0;
  std::vector<int> undecided;  // Players with two surviving actions.
  for (int i = 0; i < table.player_count(); ++i) {
    point.emplace_back(table.action_count(i))[survivors[i][0]] = 1;
    first_profile += survivors[i][0] * table.stride(i);
    if (survivors[i].size() > 2) return std::nullopt;
    if (survivors[i].size() == 2) undecided.push_back(i);
  }
  if (undecided.empty()) return point;
  if (undecided.size() != 2) return std::nullopt;

  const auto comparators = MakePayoffComparators(table);
  const auto profile_offset = [&](int i) {
    return (survivors[i][1] - survivors[i][0]) * table.stride(i);
  };
  // Returns player i's gain from switching to its second surviving action at `profile`.
  const auto gain = [&](int i, Index profile) {
    return comparators[i].Subtract(table.payoff(i, profile + profile_offset(i)),
                                   table.payoff(i, profile));
  };
  const bool has_cycle =
      (gain(undecided[0], first_profile) > 0) != (gain(undecided[1], first_profile) > 0);
  for (const auto& [i, opponent] :
       {std::pair(undecided[0], undecided[1]), std::pair(undecided[1], undecided[0])}) {
    const double first = gain(i, first_profile);
    const double second = gain(i, first_profile + profile_offset(opponent));
    if (!has_cycle || !(first * second < 0)) return std::nullopt;
    // The opponent's mixture makes player i indifferent.
    point[opponent][survivors[opponent][0]] = second / (second - first);
    point[opponent][survivors[opponent][1]] = first / (first - second);
  }
  return point;
}

std::optional<Point> SolveByStability(const Table& table) {
  const std::vector<PureEquilibrium> pure = FindPureEquilibria(table, 2);
  if (pure.size() != 1 || ComputeGlobalStability(table, pure[0]).mu <= 0) return std::nullopt;
  Point point;
  for (int i = 0; i < table.player_count(); ++i) {
    point.emplace_back(table.action_count(i))[pure[0].actions[i]] = 1;
  }
  return point;
}

// Optimal strategies are unique if every unused action is strictly worse, and the indifference
// equations on the used ones have one solution.
std::optional<Point> SolveByMaximin(const Table& table) {
  if (table.profile_count() > 10'000 || !FindConstantSum(table)) return std::nullopt;
  Batch payoffs = GetRowPlayerPayoffs(table);
  const auto [low, high] = std::ranges::minmax(payoffs.cells());
  for (double& payoff : payoffs.cells()) payoff -= low;  // A large offset would hide ties.
  const auto solution = SolveMatrixGame(payoffs);
  if (!solution || low == high) return std::nullopt;
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Matrix a =
      (Matrix::Map(payoffs.data(), table.action_count(0), table.action_count(1)).array() -
       solution->value) /
      (high - low);
  Point point = {solution->row, solution->column};
  const std::array<Eigen::VectorXd, 2> slack = {
      -a * Eigen::VectorXd::Map(point[1].data(), a.cols()),
      a.transpose() * Eigen::VectorXd::Map(point[0].data(), a.rows())};
  std::array<std::vector<Index>, 2> supports;
  for (const int i : {0, 1}) {
    for (Index k = 0; k < table.action_count(i); ++k) {
      if (point[i][k] > 1e-9) {
        supports[i].push_back(k);
      } else if (slack[i][k] < 1e-9) {
        return std::nullopt;
      }
    }
  }
  if (supports[0].size() != supports[1].size()) return std::nullopt;
  const Eigen::MatrixXd shifted =
      a(supports[0], supports[1]).array() + 1;  // A value of 0 would be singular.
  if (Eigen::FullPivLU<Eigen::MatrixXd>(shifted).setThreshold(1e-9).rank() < shifted.rows()) {
    return std::nullopt;
  }
  return point;
}

}  // namespace

std::optional<Point> FindKnownEquilibrium(const Game& game) {
  if (!game.table()) return game.GetEquilibrium();
  for (const auto method : {SolveByDominance, SolveByStability, SolveByMaximin}) {
    if (auto point = method(*game.table())) return point;
  }
  return std::nullopt;
}

}  // namespace hannan
