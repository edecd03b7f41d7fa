// Metrics of the agents' reported strategies. A series is NaN unless all its agents reported.
#include <cmath>
#include <numbers>

#include "server/engine/metrics/metric_set.h"

namespace hannan {
namespace {

// Accumulates log-sum-exp without underflow.
class LogSum {
 public:
  void Add(double term) {
    const auto [low, high] = std::minmax({value_, term});
    value_ = low == -HUGE_VAL ? high : high + Log(1 + Exp(low - high));
  }
  double value() const { return value_; }

 private:
  double value_ = -HUGE_VAL;
};

class ReportMetrics final : public Metric {
 public:
  explicit ReportMetrics(const MetricSet& set) : set_(set) {}

  void Read(const Round& round, MetricWriter& out) const override {
    for (int i = 0; i < set_.game().seat_count(); ++i) ReadPlayer(i, round.actions[i], out);
    const bool all_reported = std::ranges::all_of(round.actions, &Actions::reported);
    if (set_.has(v1::METRIC_GROUP_EXPLOITABILITY)) {
      std::vector<Batch> strategies;
      for (const Actions& played : round.actions) {
        Exp(played.report, strategies.emplace_back(played.report));
      }
      const auto gaps = all_reported ? set_.ComputeExploitability(strategies)
                                     : std::vector<double>(round.replica_count(), NAN);
      out.Write("reported_exploitability", kWholeGame, [&](Index r) { return gaps[r]; });
    }
    if (!set_.has(v1::METRIC_GROUP_DISTANCE)) return;
    if (!set_.all_use_probabilities()) {
      const auto term = [&](int i, Index k, Index lane, double target) {
        const double value = round.actions[i].report(k, lane);
        const double difference =
            (set_.game().role(i).actions.uses_probabilities() ? Exp(value) : value) - target;
        return difference * difference;
      };
      return out.Write("reported_distance_sq", kWholeGame, [&](Index r) {
        return all_reported
                   ? SumOverComponents(set_.game(), set_.target(), round.replica_count(), r, term)
                   : NAN;
      });
    }
    out.Write("reported_log_l1", kWholeGame,
              [&](Index r) { return all_reported ? ComputeLogL1(round, r) : NAN; });
    const auto log_x = [&](int i, Index k, Index lane) { return round.actions[i].report(k, lane); };
    out.Write("reported_kl", kWholeGame, [&](Index r) {
      return all_reported ? ComputeKlDivergence(set_, round.replica_count(), r, log_x) : NAN;
    });
  }

 private:
  void ReadPlayer(int i, const Actions& played, MetricWriter& out) const {
    const ActionSet& actions = set_.game().role(i).actions;
    for (Index k = 0; set_.has(v1::METRIC_GROUP_STRATEGY) && k < actions.size; ++k) {
      out.Write(actions.uses_probabilities() ? "reported_log_strategy" : "reported_pivot", i, k,
                [&](Index r) { return played.reported ? played.report(k, r) : NAN; });
    }
    if (!set_.has(v1::METRIC_GROUP_DOMINATED) || set_.dominated(i).empty()) return;
    out.Write("reported_log_dominated", i, [&](Index r) -> double {
      if (!played.reported) return NAN;
      LogSum mass;
      for (const Index k : set_.dominated(i)) mass.Add(played.report(k, r));
      return mass.value();
    });
  }

  // The L1 distance between distributions is twice the mass in excess of the target. Near a pure
  // target that is a sum of tiny probabilities, with no cancellation.
  double ComputeLogL1(const Round& round, Index r) const {
    LogSum excess;
    ForEachComponent(set_.game(), set_.target(), round.replica_count(), r,
                     [&](int i, Index k, Index lane, double target) {
                       const double log_x = round.actions[i].report(k, lane);
                       if (target < 1) excess.Add(target == 0 ? log_x : Log(Exp(log_x) - target));
                     });
    return std::numbers::ln2 + excess.value();
  }

  const MetricSet& set_;
};

}  // namespace

void AddReportMetrics(const MetricSet& set, Metrics& out) {
  if (set.Requires(&MetricRequirements::reports)) {
    out.push_back(std::make_unique<ReportMetrics>(set));
  }
}

}  // namespace hannan
