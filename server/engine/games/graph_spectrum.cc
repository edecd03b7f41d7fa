#include "server/engine/games/graph_spectrum.h"

#include <Eigen/Eigenvalues>
#include <bit>
#include <utility>

#include "common/random.h"

namespace hannan {
namespace {

// Returns (f(W) + f(W)^T) x / 2, where f transforms each weight.
template <class Transform>
Eigen::VectorXd MultiplySymmetricPart(const Graph& graph, const Eigen::VectorXd& x,
                                      Transform transform) {
  Eigen::VectorXd y = Eigen::VectorXd::Zero(x.size());
  for (int node = 0; node < graph.node_count(); ++node) {
    double sum = 0;
    graph.ForEachNeighbor(node, [&](int neighbor, double weight) {
      sum += transform(weight) * x[neighbor];
      if (graph.directed()) y[neighbor] += transform(weight) * x[node];
    });
    y[node] += sum;
  }
  return graph.directed() ? y / 2 : y;
}

}  // namespace

double BoundEigenvalues(const Graph& graph, double factor) {
  return MultiplySymmetricPart(graph, Eigen::VectorXd::Ones(graph.node_count()),
                               [factor](double weight) { return std::abs(factor * weight); })
      .maxCoeff();
}

double ComputeLargestEigenvalue(const Graph& graph, double factor) {
  constexpr Index kMaxSteps = 512;
  const double bound = BoundEigenvalues(graph, factor);
  const Index size = graph.node_count();
  if (bound == 0) return 0;
  // The start is positive, like the leading eigenvector of non-negative weights, and otherwise
  // generic.
  UniformStream draws(0, Purpose::kGame, 1, {0, size});
  Eigen::VectorXd current = Eigen::Map<const Eigen::VectorXd>(draws.At(1), size).normalized();
  Eigen::VectorXd previous = Eigen::VectorXd::Zero(size);
  Eigen::VectorXd diagonal(kMaxSteps);
  Eigen::VectorXd subdiagonal(kMaxSteps);
  double estimate = -HUGE_VAL;
  for (Index step = 1;; ++step) {
    // The matrix is scaled by 1 / bound.
    Eigen::VectorXd next = MultiplySymmetricPart(
        graph, current, [&](double weight) { return factor * weight / bound; });
    diagonal[step - 1] = next.dot(current);
    next -= diagonal[step - 1] * current + (step > 1 ? subdiagonal[step - 2] : 0) * previous;
    subdiagonal[step - 1] = next.norm();
    const bool is_exact = subdiagonal[step - 1] < 1e-10;
    if (is_exact || (step >= 16 && std::has_single_bit(static_cast<std::uint64_t>(step)))) {
      Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver;
      solver.computeFromTridiagonal(diagonal.head(step), subdiagonal.head(step - 1),
                                    Eigen::EigenvaluesOnly);
      const double last_estimate = std::exchange(estimate, solver.eigenvalues().maxCoeff());
      // Estimates rise, and doubling the steps gains more than the error that remains.
      const double gain = estimate - last_estimate;
      if (is_exact || gain < 1e-12) return bound * estimate;
      if (step == kMaxSteps) return bound * std::min(estimate + gain, 1.0);
    }
    previous = std::exchange(current, next / subdiagonal[step - 1]);
  }
}

}  // namespace hannan
