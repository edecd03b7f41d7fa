// Given each resource's total T_s (barrier included), the first-order conditions fix every bid:
//   x_is = max(0, T_s - price_i * T_s^2 / (g_i q_s)),
// where price_i >= 1 is the least that keeps bidder i within budget. Newton's method on ln T then
// finds the totals that the bids add up to. Long doubles keep a small bid on a large total precise.
#include "server/engine/games/kelly_equilibrium.h"

#include <Eigen/LU>
#include <cmath>

namespace hannan {
namespace {

using Vector = Eigen::Matrix<long double, Eigen::Dynamic, 1>;

struct Response {
  Point bids;
  Vector excess;  // ln((barrier + bids) / T) for each resource: 0 at equilibrium.
  Eigen::MatrixXd jacobian;
};

Response ComputeResponse(const v1::Kelly& auction, const Vector& totals) {
  const int resources = auction.quantities_size();
  Response response{{}, Vector(resources), Eigen::MatrixXd::Zero(resources, resources)};
  Vector sums = Eigen::VectorXd::Map(auction.barriers().data(), resources).cast<long double>();
  std::vector<Ramp> ramps(resources);
  Eigen::VectorXd direct(resources);  // d bid / d ln T at a fixed price.
  Eigen::VectorXd by_level(resources);
  for (int i = 0; i < auction.gains_size(); ++i) {
    for (int s = 0; s < resources; ++s) {
      ramps[s] = {totals[s] * totals[s] / auction.gains(i) / auction.quantities(s), totals[s]};
    }
    const ExtendedFloat level = FindWaterLevel(ramps, -1, auction.budgets(i));  // -price.
    std::vector<double>& bids = response.bids.emplace_back(resources);
    for (int s = 0; s < resources; ++s) {
      const auto bid = static_cast<long double>(ramps[s].At(level));
      sums[s] += bid;
      bids[s] = static_cast<double>(bid);
      direct[s] = bid > 0 ? static_cast<double>(2 * bid - totals[s]) : 0;
      by_level[s] = bid > 0 ? static_cast<double>(ramps[s].slope) : 0;
    }
    response.jacobian.diagonal() += direct;
    if (level < -1 && by_level.sum() > 0) {  // The price moves to keep the budget spent.
      response.jacobian.noalias() -= by_level / by_level.sum() * direct.transpose();
    }
  }
  response.excess = (sums.array() / totals.array()).log();
  response.jacobian.array().colwise() /= sums.cast<double>().array();
  response.jacobian.diagonal().array() -= 1;
  return response;
}

}  // namespace

ExtendedFloat FindWaterLevel(std::span<const Ramp> ramps, ExtendedFloat cap, ExtendedFloat budget) {
  // The sum is convex and piecewise linear, so Newton steps from above arrive exactly.
  for (ExtendedFloat level = cap;;) {
    ExtendedFloat slope = 0;
    ExtendedFloat offset = 0;
    for (const Ramp& ramp : ramps) {
      if (ramp.At(level) == 0) continue;
      slope += ramp.slope;
      offset += ramp.offset;
    }
    const ExtendedFloat next = (budget - offset) / slope;
    if (!(next < level)) return level;
    level = next;
  }
}

std::optional<Point> FindKellyEquilibrium(const v1::Kelly& auction) {
  const int resources = auction.quantities_size();
  if (resources > 1000) return std::nullopt;
  Vector totals = Eigen::VectorXd::Map(auction.barriers().data(), resources).cast<long double>();
  Response current = ComputeResponse(auction, totals);
  for (int iteration = 0; iteration < 1000 && current.excess.norm() > 0; ++iteration) {
    const Eigen::VectorXd newton =
        current.jacobian.partialPivLu().solve(-current.excess.cast<double>());
    const bool converged = current.excess.norm() < 1e-13;
    // Backtracking line search. At a kink no step may improve, so the shortest is taken to pass it.
    double step_size = std::min(1.0, 2 / newton.lpNorm<Eigen::Infinity>());
    for (int halvings = 0;; ++halvings, step_size /= 2) {
      const Vector trial = totals.array() * (step_size * newton).cast<long double>().array().exp();
      Response next = ComputeResponse(auction, trial);
      const bool improves = next.excess.norm() < current.excess.norm();
      if (!improves && converged) return current.bids;
      if (!improves && halvings < 10) continue;
      totals = trial;
      current = std::move(next);
      break;
    }
  }
  if (current.excess.norm() < 1e-13) return current.bids;
  return std::nullopt;
}

}  // namespace hannan
