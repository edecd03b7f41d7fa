// The linear-quadratic network game of Ballester, Calvo-Armengol and Zenou: u_i = x_i (m_i - x_i /
// 2) with x_i in [0, upper], where the margin m_i is intercept + influence * sum_j w_ij x_j.
#include <cmath>
#include <mutex>

#include "server/engine/games/graph_spectrum.h"
#include "server/engine/games/network.h"

namespace hannan {
namespace {

using QuadraticParameters = v1::Network::LinearQuadratic;

// get_action(player) returns the others' actions.
template <class GetAction>
double ComputeNetworkMargin(const QuadraticParameters& parameters, const Graph& graph, Index node,
                            GetAction get_action) {
  double sum = 0;
  graph.ForEachNeighbor(node,
                        [&](int neighbor, double weight) { sum += weight * get_action(neighbor); });
  return parameters.intercept() + parameters.influence() * sum;
}

// The summed payoff of a fixed action depends on the neighbours only through the mean margin.
class LinearQuadraticRegret final : public RegretTracker {
 public:
  LinearQuadraticRegret(const Evaluator& evaluator, int seat, double upper,
                        const double* margin_sums)
      : payoffs_(evaluator.payoffs()), seat_(seat), upper_(upper), margin_sums_(margin_sums) {}

  double GetRegret(int rounds, Index lane) const override {
    const double margin = margin_sums_[lane] / rounds;
    const double x = Clamp(margin, 0, upper_);
    return rounds * x * (margin - x / 2) - payoffs_.GetSum(seat_, lane);
  }

 private:
  const PayoffSums& payoffs_;
  int seat_;
  double upper_;
  const double* margin_sums_;
};

class LinearQuadraticEvaluator final : public Evaluator {
  // Computes the margins. Returns a function that writes one outcome, and returns its payoff.
  auto ComputeMargins(const RoundInputs& inputs, RoundOutputs& outputs) {
    const Actions* const actions = inputs.actions.data();
    ForEachLane([actions, x = actions_.data()](Lane lane) {
      x[lane.cell] = actions[lane.seat].points[lane.index];
    });
    ForEachMemberRange([this](const MemberRange& range) {
      const Index first = game().GetFirstRow(range.seat) + range.first;
      for (Index node = first; node < first + range.count; ++node) {
        for (Index r = 0; r < replica_count(); ++r) {
          margins_(node, r) = ComputeNetworkMargin(parameters_, graph_, node,
                                                   [&](int other) { return actions_(other, r); });
        }
      }
    });
    return [outcomes = outputs.outcomes.data(), x = actions_.data(),
            margins = margins_.data()](Lane lane) {
      outcomes[lane.seat].vector[lane.index] = margins[lane.cell] - x[lane.cell];
      return outcomes[lane.seat].payoff[lane.index] =
                 x[lane.cell] * (margins[lane.cell] - x[lane.cell] / 2);
    };
  }

 public:
  LinearQuadraticEvaluator(const Game& game, const ReplicaBlock& block,
                           const QuadraticParameters& parameters)
      : Evaluator(game, block), parameters_(parameters), graph_(*game.graph()) {}

  void Evaluate(const RoundInputs& inputs, RoundOutputs& outputs) override {
    ForEachLane(ComputeMargins(inputs, outputs));
  }

  void EvaluateAndAccumulate(const RoundInputs& inputs, RoundOutputs& outputs) override {
    AccumulatePayoffs([write_outcome = ComputeMargins(inputs, outputs), margins = margins_.data(),
                       sums = margin_sums_.data()](Lane lane) {
      sums[lane.cell] += margins[lane.cell];
      return write_outcome(lane);
    });
  }

  double ComputeBestResponseGain(const Round& round, int seat, Index lane) const override {
    const double x = round.actions[seat].points[lane];
    const double margin = margins_(game().GetFirstRow(seat), lane);
    const double best = Clamp(margin, 0, parameters_.upper());
    return Max((best - x) * (margin - (best + x) / 2), 0);
  }

  std::unique_ptr<RegretTracker> NewRegretTracker(int seat) const override {
    return std::make_unique<LinearQuadraticRegret>(*this, seat, parameters_.upper(),
                                                   &margin_sums_(game().GetFirstRow(seat), 0));
  }

 private:
  const QuadraticParameters& parameters_;
  const Graph& graph_;
  Batch actions_{player_count(), replica_count()};
  Batch margins_ = actions_;
  Batch margin_sums_ = actions_;  // Over the rounds.
};

class LinearQuadraticGame final : public NetworkGame {
 public:
  LinearQuadraticGame(QuadraticParameters parameters, std::vector<Role> roles, NetworkNodes nodes)
      : NetworkGame("Linear-quadratic game", std::move(roles), std::move(nodes)),
        parameters_(std::move(parameters)) {}

  std::unique_ptr<Evaluator> NewEvaluator(const ReplicaBlock& block) const override {
    return std::make_unique<LinearQuadraticEvaluator>(*this, block, parameters_);
  }

  // A strongly monotone game has one equilibrium.
  std::optional<Point> GetEquilibrium() const override {
    if (BoundEigenvalues(*graph(), parameters_.influence()) > 0.999 && *GetBeta() <= 0) {
      return std::nullopt;
    }
    const std::optional<std::vector<double>> x = IterateBestResponses();
    if (!x) return std::nullopt;
    Point point(seat_count());
    for (int node = 0; node < player_count(); ++node) {
      point[positions()[node].seat].push_back((*x)[node]);
    }
    return point;
  }

  // The payoff is concave in the own action, so its minimum is at 0 or at `upper`.
  double GetWorstPayoff(int seat) const override {
    const double upper = parameters_.upper();
    const double margin = parameters_.intercept() + MinimizeArcSum(seat, [&](double weight) {
                            return Min(parameters_.influence() * weight * upper, 0);
                          });
    return Min(upper * (margin - upper / 2), 0);
  }

  std::optional<double> GetCurvature() const override { return -1; }

  // The Hessian's symmetric part is influence (W + W^T) / 2 - I.
  std::optional<double> GetBeta() const override {
    std::call_once(beta_flag_, [this] {
      const double beta = 2 * (1 - ComputeLargestEigenvalue(*graph(), parameters_.influence()));
      beta_ = std::abs(beta) < 1e-9 ? 0 : beta;
    });
    return beta_;
  }

 private:
  // The players move towards their best responses in turn. With undirected edges, whole steps
  // ascend a concave potential. With directed edges they may cycle, and the step is then halved.
  // Returns nullopt if the game is so close to unstable that this takes too long.
  std::optional<std::vector<double>> IterateBestResponses() const {
    const Index work_per_sweep = player_count() + std::ssize(graph()->targets());
    const Index max_sweep_count = std::clamp<Index>(5'000'000'000 / work_per_sweep, 200, 1'000'000);
    std::vector<double> x(player_count());
    double step = 1;
    double checked_residual = HUGE_VAL;
    for (Index sweep = 1; sweep <= max_sweep_count; ++sweep) {
      double residual = 0;
      double norm = 0;
      for (int node = 0; node < player_count(); ++node) {
        const double margin =
            ComputeNetworkMargin(parameters_, *graph(), node, [&](int other) { return x[other]; });
        const double best = Clamp(margin, 0, parameters_.upper());
        residual = Max(residual, std::abs(best - x[node]));
        x[node] = (1 - step) * x[node] + step * best;
        norm = Max(norm, best);
      }
      if (residual <= 1e-14 * norm) return x;
      if (sweep % 50 == 0 && graph()->directed() &&
          residual >= std::exchange(checked_residual, residual)) {
        step /= 2;
      }
    }
    return std::nullopt;
  }

  QuadraticParameters parameters_;
  mutable std::once_flag beta_flag_;
  mutable double beta_ = 0;
};

}  // namespace

std::unique_ptr<Game> NewLinearQuadraticGame(const QuadraticParameters& parameters,
                                             std::vector<Role> roles, NetworkNodes nodes) {
  return std::make_unique<LinearQuadraticGame>(parameters, std::move(roles), std::move(nodes));
}

}  // namespace hannan
