// Metrics of the actions played: in the recorded round, and averaged over the rounds so far.
#include <cmath>

#include "common/kernels/kernels.h"
#include "common/rows.h"
#include "server/engine/metrics/metric_set.h"

namespace hannan {
namespace {

// Writes the series that exist for both the last and the average profile. x(seat, component,
// lane) returns that profile.
template <class Profile>
void WriteProfileMetrics(const MetricSet& set, const Round& round, const std::string& suffix,
                         const Profile& x, MetricWriter& out) {
  for (int i = 0; set.has(v1::METRIC_GROUP_DOMINATED) && i < set.game().seat_count(); ++i) {
    out.Write("dominated" + suffix, i, [&](Index r) {
      double mass = 0;
      for (const Index k : set.dominated(i)) mass += x(i, k, r);
      return mass;
    });
  }
  if (!set.has(v1::METRIC_GROUP_DISTANCE)) return;
  out.Write("l1" + suffix, kWholeGame, [&](Index r) {
    return SumOverComponents(set.game(), set.target(), round.replica_count(), r,
                             [&](int i, Index k, Index lane, double target) {
                               return std::abs(x(i, k, lane) - target);
                             });
  });
}

class LastPlayMetrics final : public Metric {
 public:
  explicit LastPlayMetrics(const MetricSet& set) : set_(set) {}

  void Read(const Round& round, MetricWriter& out) const override {
    const auto x = [&](int i, Index k, Index r) { return round.actions[i].Component(k, r); };
    if (const std::vector<Point>& points = set_.reference_points(); !points.empty()) {
      out.Write("distance_sq", kWholeGame, [&](Index r) {
        const Point& point = points[points.size() > 1 ? round.state[r] : 0];
        return SumOverComponents(set_.game(), point, round.replica_count(), r,
                                 [&](int i, Index k, Index lane, double target) {
                                   return (x(i, k, lane) - target) * (x(i, k, lane) - target);
                                 });
      });
    }
    for (int i = 0; set_.has(v1::METRIC_GROUP_ACTION) && i < set_.game().seat_count(); ++i) {
      const Role& role = set_.game().role(i);
      for (Index k = 0; k < role.actions.size; ++k) {
        out.Write(role.is_group() && role.actions.finite() ? "action_share" : "action", i, k,
                  [&](Index r) { return x(i, k, r); });
        out.SetTraits({.role = SeriesTraits::Role::kAction});
      }
    }
    WriteProfileMetrics(set_, round, "", x, out);
    if (!set_.has(v1::METRIC_GROUP_EQUILIBRIUM)) return;
    const auto& equilibria = set_.pure_equilibria();
    // In a mixed extension, every player must give its action at least 0.99.
    const auto is_at_equilibrium = [&](Index e, Index r) {
      int i = 0;
      return std::ranges::all_of(equilibria[e],
                                 [&](int action) { return x(i++, action, r) >= 0.99; });
    };
    out.Write("equilibrium_index", kWholeGame, [&](Index r) {
      Index e = std::ssize(equilibria) - 1;
      while (e >= 0 && !is_at_equilibrium(e, r)) --e;
      return static_cast<double>(e);
    });
    for (Index e = 0; e < std::ssize(equilibria); ++e) {
      out.Write("at_equilibrium", kWholeGame, e,
                [&](Index r) { return is_at_equilibrium(e, r) ? 1 : 0; });
    }
  }

 private:
  const MetricSet& set_;
};

class AveragePlayMetrics final : public Metric {
 public:
  AveragePlayMetrics(const MetricSet& set, Index replicas) : set_(set) {
    for (const Role& role : set.game().roles()) {
      sums_.emplace_back(role.actions.size, role.member_count() * replicas);
    }
  }

  void Add(const Round& round) override {
    for (std::size_t i = 0; i < sums_.size(); ++i) {
      const Actions& played = round.actions[i];
      for (Index r = 0; r < played.indices.size(); ++r) ++sums_[i](played.indices[r], r);
      if (played.points.rows() > 0) Axpy(1, played.points, sums_[i]);
    }
  }

  void Read(const Round& round, MetricWriter& out) const override {
    const auto x = [&](int i, Index k, Index r) { return sums_[i](k, r) / round.number; };
    for (int i = 0; set_.has(v1::METRIC_GROUP_FREQUENCY) && i < std::ssize(sums_); ++i) {
      const bool finite = set_.game().role(i).actions.finite();
      for (Index k = 0; k < sums_[i].rows(); ++k) {
        out.Write(finite ? "frequency" : "action_avg", i, k, [&](Index r) { return x(i, k, r); });
      }
    }
    WriteProfileMetrics(set_, round, "_avg", x, out);
    if (set_.has(v1::METRIC_GROUP_EXPLOITABILITY)) {
      std::vector<Batch> means = sums_;
      for (Batch& mean : means) {
        for (double& cell : mean.cells()) cell /= round.number;
      }
      out.Write("exploitability_avg", kWholeGame,
                [gaps = set_.ComputeExploitability(means)](Index r) { return gaps[r]; });
    }
    if (!set_.has(v1::METRIC_GROUP_DISTANCE) || !set_.all_use_probabilities()) return;
    out.Write("kl_avg", kWholeGame, [&](Index r) {
      return ComputeKlDivergence(set_, round.replica_count(), r,
                                 [&](int i, Index k, Index lane) { return Log(x(i, k, lane)); });
    });
  }

 private:
  const MetricSet& set_;
  std::vector<Batch> sums_;
};

}  // namespace

void AddPlayMetrics(const MetricSet& set, Index replicas, Metrics& out) {
  out.push_back(std::make_unique<LastPlayMetrics>(set));
  if (set.has(v1::METRIC_GROUP_FREQUENCY) || set.has(v1::METRIC_GROUP_DOMINATED) ||
      set.has(v1::METRIC_GROUP_DISTANCE) || set.has(v1::METRIC_GROUP_EXPLOITABILITY)) {
    out.push_back(std::make_unique<AveragePlayMetrics>(set, replicas));
  }
}

}  // namespace hannan
