#include "server/engine/analysis/matrix_game.h"

#include <ClpSimplex.hpp>
#include <numeric>

#include "server/engine/analysis/support_estimation.h"

namespace hannan {
namespace {

std::vector<double> NormalizeWeights(const double* weights, Index n) {
  std::vector<double> x(n);
  for (Index k = 0; k < n; ++k) x[k] = std::abs(weights[k]) < 1e-12 ? 0 : std::abs(weights[k]);
  const double sum = std::accumulate(x.begin(), x.end(), 0.0);
  for (double& probability : x) probability /= sum;
  return x;
}

// A large dense game can need thousands of expensive pivots from a cold start, but few from a basis
// of estimated supports.
void RunSimplex(const Batch& payoffs, SimplexStart start, ClpSimplex& model) {
  constexpr Index kMaxColdStartSize = 200;
  constexpr int kMaxColdStartPivots = 100;
  const int default_max_iterations = model.maximumIterations();
  if (start == SimplexStart::kWarm &&
      std::min(payoffs.rows(), payoffs.replicas()) > kMaxColdStartSize) {
    model.setMaximumIterations(kMaxColdStartPivots);
  }
  model.primal();
  if (!model.isIterationLimitReached()) return;
  if (const auto supports = EstimateSupports(payoffs)) {
    model.allSlackBasis(true);
    for (const int i : (*supports)[0]) model.setRowStatus(i, ClpSimplex::atUpperBound);
    for (const int j : (*supports)[1]) model.setColumnStatus(j, ClpSimplex::basic);
  }
  model.setMaximumIterations(default_max_iterations);
  model.primal();
}

}  // namespace

// With the payoffs A mapped into [1, 2]: the y >= 0 of largest sum with A y <= 1 is an optimal
// column strategy, up to scale, and the dual solution is an optimal row strategy.
std::optional<Maximin> SolveMatrixGame(const Batch& payoffs, SimplexStart start) {
  const auto rows = static_cast<int>(payoffs.rows());
  const auto columns = static_cast<int>(payoffs.replicas());
  const auto [low, high] = std::ranges::minmax(payoffs.cells());
  std::vector<CoinBigIndex> starts = {0};
  std::vector<int> indices;
  std::vector<double> entries;
  for (int j = 0; j < columns; ++j) {
    for (int i = 0; i < rows; ++i) {
      indices.push_back(i);
      entries.push_back(high > low ? 1 + (payoffs(i, j) - low) / (high - low) : 1);
    }
    starts.push_back(static_cast<CoinBigIndex>(entries.size()));
  }
  ClpSimplex model;
  model.setLogLevel(0);
  model.loadProblem(columns, rows, starts.data(), indices.data(), entries.data(), nullptr, nullptr,
                    std::vector(columns, -1.0).data(), nullptr, std::vector(rows, 1.0).data());
  model.scaling(0);
  model.setPerturbation(100);  // Off.
  model.setPrimalTolerance(1e-11);
  model.setDualTolerance(1e-11);
  RunSimplex(payoffs, start, model);
  if (!model.isProvenOptimal()) return std::nullopt;

  Maximin solution{NormalizeWeights(model.dualRowSolution(), rows),
                   NormalizeWeights(model.primalColumnSolution(), columns), HUGE_VAL};
  for (int j = 0; j < columns; ++j) {
    double payoff = 0;
    for (int i = 0; i < rows; ++i) payoff += solution.row[i] * payoffs(i, j);
    solution.value = std::min(solution.value, payoff);
  }
  return solution;
}

}  // namespace hannan
