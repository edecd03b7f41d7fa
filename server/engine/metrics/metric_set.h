#pragma once

#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "common/kernels/kernels.h"
#include "hannan/v1/spec.pb.h"
#include "server/engine/formats/spec_version.h"
#include "server/engine/metrics/requirements.h"
#include "server/engine/model/evaluator.h"

namespace hannan {

// The metric groups that a spec selects, with the game data that they need. docs/metrics.md defines
// each. Immutable; the game must outlive it, and it must outlive its metrics.
class MetricSet {
 public:
  // Fills in the spec's default `metrics`. Fails if the game does not meet a group's requirements.
  static absl::StatusOr<MetricSet> Create(v1::Spec& spec, const Game& game,
                                          const FormatOptions& format);

  Metrics Instantiate(const Evaluator& evaluator) const;

  bool has(v1::MetricGroup group) const { return (groups_ >> group & 1) != 0; }
  // Whether any of the groups has this requirement.
  bool Requires(bool MetricRequirements::* requirement) const;
  // Whether every strategy is a vector of probabilities.
  bool all_use_probabilities() const;
  double GetExtraBytesPerReplica() const;

  const Game& game() const { return *game_; }
  const std::optional<Point>& equilibrium() const { return equilibrium_; }
  // The points that distance_sq is measured from: the target, or else the equilibrium, or that of
  // each state.
  const std::vector<Point>& reference_points() const { return reference_points_; }
  // False if the target differs from a known equilibrium by more than rounding error.
  bool IsDistanceFromEquilibrium() const;
  // Returns each replica's Nash gap at `strategies`, which has a batch for each player. Requires
  // the exploitability group.
  std::vector<double> ComputeExploitability(const std::vector<Batch>& strategies) const;
  // These four are filled in only for the groups that use them.
  const Table* table() const { return table_.get(); }
  const Point& target() const { return target_; }
  const std::vector<Index>& dominated(int player) const { return dominated_[player]; }
  const std::vector<std::vector<int>>& pure_equilibria() const { return pure_equilibria_; }

 private:
  explicit MetricSet(const Game& game);
  absl::Status PrepareGroup(v1::MetricGroup group, const v1::Spec& spec);

  const Game* game_;
  unsigned groups_ = 0;
  std::optional<Point> equilibrium_;
  std::vector<Point> reference_points_;
  std::shared_ptr<const Game> mixed_extension_;
  std::shared_ptr<const Table> table_;
  Point target_;
  std::vector<std::vector<Index>> dominated_;
  std::vector<std::vector<int>> pure_equilibria_;
};

// Each function appends its metrics that `set` selects.
void AddPayoffMetrics(const MetricSet& set, const Evaluator& evaluator, Metrics& out);
void AddRegretMetrics(const MetricSet& set, const Evaluator& evaluator, Metrics& out);
void AddGameMetrics(const Evaluator& evaluator, Metrics& out);
void AddPlayMetrics(const MetricSet& set, Index replicas, Metrics& out);
void AddReportMetrics(const MetricSet& set, Metrics& out);
void AddConvergenceMetrics(const MetricSet& set, const ReplicaBlock& block, bool all_have_policies,
                           Metrics& out);

// Calls visit(seat, component, lane, the point's value) for the components of each player in order,
// in replica r of `replica_count`.
template <class Visit>
void ForEachComponent(const Game& game, const Point& point, Index replica_count, Index r,
                      const Visit& visit) {
  for (const auto [seat, member] : game.positions()) {
    const Index size = game.role(seat).actions.size;
    for (Index k = 0; k < size; ++k) {
      visit(seat, k, member * replica_count + r, point[seat][member * size + k]);
    }
  }
}

// Returns the sum of `term`, which has the parameters of ForEachComponent's `visit`.
template <class Term>
double SumOverComponents(const Game& game, const Point& point, Index replica_count, Index r,
                         const Term& term) {
  double sum = 0;
  ForEachComponent(game, point, replica_count, r,
                   [&](auto... arguments) { sum += term(arguments...); });
  return sum;
}

// Returns the Kullback-Leibler divergence D(set.target(), x), given log_x(seat, component, lane).
template <class LogX>
double ComputeKlDivergence(const MetricSet& set, Index replica_count, Index r, const LogX& log_x) {
  const auto term = [&](int i, Index k, Index lane, double target) {
    return target == 0 ? 0 : target * (Log(target) - log_x(i, k, lane));
  };
  return std::max(0.0, SumOverComponents(set.game(), set.target(), replica_count, r, term));
}

}  // namespace hannan
