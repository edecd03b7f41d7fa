#include "server/engine/analysis/monotonicity.h"

#include <Eigen/Eigenvalues>

#include "common/random.h"

namespace hannan {
namespace {

// Samples a point from a cube of side `spread` diameters and projects it into the interior of
// `set`. A larger `spread` gives more points near faces and corners, where curvature is extreme.
Batch SampleInteriorPoint(const ActionSet& set, const double* uniform, double spread) {
  const Ball ball = LargestBall(set);
  Batch x(set.size, 1);
  for (Index k = 0; k < set.size; ++k) {
    x[k] = ball.centre[k] + spread * ComputeDiameter(set) * (uniform[k] - 0.5);
  }
  Project(set, x);
  for (Index k = 0; k < set.size; ++k) x[k] += 1e-4 * (ball.centre[k] - x[k]);
  return x;
}

// Uses central differences: replicas 2c and 2c + 1 of `round` perturb component c up and down.
Eigen::MatrixXd ComputeWeightedJacobian(const Game& game, const double* uniform, double spread,
                                        Round& round) {
  const Index size = round.replica_count() / 2;
  Eigen::RowVectorXd widths(size);
  for (Index i = 0, first = 0; i < game.player_count(); first += game.role(i++).actions.size) {
    const ActionSet& set = game.role(i).actions;
    const double step = 1e-5 * LargestBall(set).radius;
    Batch& x = round.actions[i].points;
    x = Broadcast(SampleInteriorPoint(set, uniform + first, spread).cells(), round.replica_count());
    for (Index k = 0; k < set.size; ++k) {
      x(k, 2 * (first + k)) += step;
      x(k, 2 * (first + k) + 1) -= step;
      widths[first + k] = 2 * step;
    }
  }
  game.NewEvaluator({.replicas = {0, round.replica_count()}})->EvaluateRound(round);
  const std::vector<double> weights = game.GetMonotoneWeights();
  Eigen::MatrixXd jacobian(size, size);
  Index row = 0;
  for (int i = 0; i < game.player_count(); ++i) {
    const Batch& v = round.outcomes[i].vector;
    for (Index k = 0; k < v.rows(); ++k, ++row) {
      for (Index c = 0; c < size; ++c) {
        jacobian(row, c) = weights[i] * (v(k, 2 * c) - v(k, 2 * c + 1)) / widths[c];
      }
    }
  }
  return jacobian;
}

v1::Monotonicity MakeMonotonicity(const Game& game, double beta, int sample_count) {
  v1::Monotonicity result;
  result.set_monotone(beta > 0);
  result.set_beta(beta);
  result.set_samples(sample_count);
  for (const double weight : game.GetMonotoneWeights()) result.add_weights(weight);
  return result;
}

}  // namespace

std::optional<v1::Monotonicity> SampleHessian(const Game& game) {
  if (game.has_groups()) return std::nullopt;
  Index size = 0;
  for (const Role& role : game.roles()) {
    size += role.actions.size;
    if (role.actions.finite() || size > 300) return std::nullopt;
  }
  Eigen::MatrixXd normal_projection = Eigen::MatrixXd::Zero(size, size);
  for (Index i = 0, first = 0; i < game.player_count(); first += game.role(i++).actions.size) {
    const ActionSet& set = game.role(i).actions;
    if (set.uses_probabilities()) {
      normal_projection.block(first, first, set.size, set.size)
          .fill(1.0 / static_cast<double>(set.size));
    }
  }
  const Eigen::MatrixXd tangent_projection =
      Eigen::MatrixXd::Identity(size, size) - normal_projection;
  const int sample_count = static_cast<int>(std::clamp<Index>(200'000 / (size * size), 8, 400));
  UniformStream stream(0, Purpose::kGame, size, {0, 1});
  Round round = game.NewRound(2 * size);
  double largest = -HUGE_VAL;
  for (int sample = 1; sample <= sample_count; ++sample) {
    const Eigen::MatrixXd jacobian =
        ComputeWeightedJacobian(game, stream.At(sample), sample % 2 == 0 ? 1 : 8, round);
    const double scale = jacobian.norm();
    const Eigen::MatrixXd hessian =
        tangent_projection * (jacobian + jacobian.transpose()) * tangent_projection / 2 -
        scale * normal_projection;
    const double max_eigenvalue =
        Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>(hessian, Eigen::EigenvaluesOnly)
            .eigenvalues()
            .maxCoeff();
    largest = std::max(largest, std::abs(max_eigenvalue) < 1e-9 * scale ? 0 : max_eigenvalue);
  }
  return MakeMonotonicity(game, 0 - 2 * largest, sample_count);
}

std::optional<v1::Monotonicity> TestMonotonicity(const Game& game) {
  if (!game.capabilities().fixed || !game.capabilities().vectors) return std::nullopt;
  if (const auto beta = game.GetBeta()) return MakeMonotonicity(game, *beta, 0);
  return SampleHessian(game);
}

}  // namespace hannan
