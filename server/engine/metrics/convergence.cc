// The metrics of `stop` and `deviation`: when each replica converged and, if all seats have
// policies, the cycle of greedy play from there.
#include <cmath>

#include "server/engine/analysis/greedy_play.h"
#include "server/engine/metrics/metric_set.h"

namespace hannan {
namespace {

class ConvergenceMetrics final : public Metric {
 public:
  explicit ConvergenceMetrics(const ReplicaBlock& block) : block_(block) {}

  void Read(const Round& round, MetricWriter& out) const override {
    out.Write("converged", kWholeGame,
              [&](Index r) { return round.HasConverged(block_.stable_for, r) ? 1 : 0; });
    out.SetTraits({.role = SeriesTraits::Role::kConverged});
    out.Write("converged_at", kWholeGame, [&](Index r) {
      return round.HasConverged(block_.stable_for, r) ? static_cast<double>(round.number)
                                                      : double{NAN};
    });
    out.SetTraits({.partial = true});
  }

 private:
  ReplicaBlock block_;
};

// Metrics of greedy play. They are NaN except in a replica's last round.
class LimitCycleMetrics final : public Metric {
 public:
  LimitCycleMetrics(const MetricSet& set, const ReplicaBlock& block) : set_(set), block_(block) {}

  void Read(const Round& round, MetricWriter& out) const override {
    std::vector<double> lengths(block_.replicas.count, NAN);
    std::vector<std::optional<Deviation>> deviations(lengths.size());
    for (const Index r : round.playing) {
      const bool is_last_round =
          round.number == block_.rounds || round.HasConverged(block_.stable_for, r);
      if (!is_last_round) continue;
      std::vector<SavedState> states;
      for (const auto& learner : round.learners) states.push_back(learner.Save({r}));
      std::vector<Index> levels(states.size());
      for (std::size_t i = 0; i < round.contexts.size(); ++i) {
        if (round.contexts[i].indices.rows() > 0) levels[i] = round.contexts[i].indices[r];
      }
      const GreedyPlay play(set_.game(), states, levels);
      lengths[r] = static_cast<double>(play.cycle().size());
      if (set_.table() != nullptr) deviations[r] = play.SimulateDeviations(*set_.table());
    }
    out.Write("cycle_length", kWholeGame, [&](Index r) { return lengths[r]; });
    if (set_.table() == nullptr) return;
    const auto write = [&](const char* name, Index component, const auto& get_value) {
      out.Write(name, kWholeGame, component,
                [&](Index r) { return deviations[r] ? get_value(*deviations[r]) : double{NAN}; });
      out.SetTraits({.curve = component >= 0});
    };
    write("deviation_unprofitable", -1, [](const Deviation& d) { return d.unprofitable; });
    const std::vector<double>& numbers = set_.game().role(0).grid_values;
    if (!numbers.empty() && numbers.front() > 0) {
      write("rival_response", -1, [](const Deviation& d) { return d.rival_response; });
    }
    for (int t = 0; t < Deviation::kRounds; ++t) {
      write("impulse_deviator", t, [t](const Deviation& d) { return d.deviator[t]; });
      write("impulse_rival", t, [t](const Deviation& d) { return d.rivals[t]; });
    }
  }

 private:
  const MetricSet& set_;
  ReplicaBlock block_;
};

}  // namespace

void AddConvergenceMetrics(const MetricSet& set, const ReplicaBlock& block, bool all_have_policies,
                           Metrics& out) {
  if (block.stable_for > 0) out.push_back(std::make_unique<ConvergenceMetrics>(block));
  double profile_count = 1;  // Profile indices must fit in an Index.
  for (const Role& role : set.game().roles()) {
    profile_count *= static_cast<double>(role.actions.size);
  }
  // Greedy play follows one profile of all players.
  if (set.game().has_groups() || set.game().matched_game() != nullptr) return;
  if (all_have_policies && profile_count < 1e18 &&
      (block.stable_for > 0 || set.table() != nullptr)) {
    out.push_back(std::make_unique<LimitCycleMetrics>(set, block));
  }
}

}  // namespace hannan
