// The regret metrics. The maximum regret per round over the players is the gap between the
// empirical distribution of play and the corresponding kind of equilibrium.
#include "common/loops.h"
#include "server/engine/metrics/metric_set.h"
#include "server/engine/model/dynamic_regret.h"

namespace hannan {
namespace {

template <class RegretFunction>
void WriteGap(std::string_view name, const Round& round, const RegretFunction& regret,
              MetricWriter& out) {
  out.Write(name, kWholeGame, [&](Index r) {
    double max_regret = 0;
    for (int i = 0; i < std::ssize(round.outcomes); ++i) {
      for (Index lane = r; lane < round.outcomes[i].payoff.size(); lane += round.replica_count()) {
        max_regret = Max(max_regret, regret(i, lane));
      }
    }
    return max_regret / round.number;
  });
}

// Regret against the best fixed map from context levels to actions: the sum of each level's regret.
class ContextualRegret final : public RegretTracker {
 public:
  ContextualRegret(std::unique_ptr<RegretTracker> tracker, int player, Index level_count,
                   Index replicas)
      : tracker_(std::move(tracker)),
        player_(player),
        level_count_(level_count),
        bank_(StateOf(*tracker_), level_count, replicas),
        sums_(1, replicas) {}

  void Add(const Round& round) override {
    bank_.Switch(round.contexts[player_].indices);
    tracker_->Add(round);
  }

  double GetRegret(int rounds, Index replica) const override {
    if (std::exchange(cached_round_, rounds) == rounds) return sums_[replica];
    sums_.Fill(0);
    for (int level = 0; level < level_count_; ++level) {
      bank_.Switch(IndexBatch(1, sums_.size(), level));
      for (Index r = 0; r < sums_.size(); ++r) sums_[r] += tracker_->GetRegret(rounds, r);
    }
    return sums_[replica];
  }

 private:
  std::unique_ptr<RegretTracker> tracker_;
  int player_;
  Index level_count_;
  mutable StateBank bank_;
  mutable Batch sums_;
  mutable int cached_round_ = 0;
};

class DynamicRegretMetrics final : public Metric {
 public:
  explicit DynamicRegretMetrics(const Evaluator& evaluator) {
    for (int i = 0; i < evaluator.seat_count(); ++i) trackers_.emplace_back(evaluator, i);
  }

  void Add(const Round& round) override {
    for (DynamicRegret& tracker : trackers_) tracker.Add(round);
  }

  void Read(const Round& round, MetricWriter& out) const override {
    for (int i = 0; i < std::ssize(trackers_); ++i) {
      out.Write("dynamic_regret", i,
                [&](Index r) { return trackers_[i].GetRegret(round.number, r); });
    }
  }

 private:
  std::vector<DynamicRegret> trackers_;
};

class ExternalRegretMetrics final : public Metric {
 public:
  ExternalRegretMetrics(const Evaluator& evaluator, bool has_cce_gap)
      : evaluator_(evaluator), has_cce_gap_(has_cce_gap) {
    for (int i = 0; capabilities_.regret && i < evaluator.seat_count(); ++i) {
      auto& tracker = trackers_.emplace_back(evaluator.NewRegretTracker(i));
      const Index level_count = evaluator.game().role(i).context.count();
      if (level_count == 0 || capabilities_.searched_regret) continue;
      tracker = std::make_unique<ContextualRegret>(std::move(tracker), i, level_count,
                                                   evaluator.lane_count(i));
    }
    for (const auto& tracker : trackers_) observers_.push_back(tracker.get());
  }

  void Add(const Round& round) override { AddToAll(round, observers_); }

  void Read(const Round& round, MetricWriter& out) const override {
    const bool exact = capabilities_.exact_regret;
    const auto regret = [&](int i, Index r) { return trackers_[i]->GetRegret(round.number, r); };
    for (int i = 0; i < std::ssize(trackers_); ++i) {
      out.Write(exact ? "regret" : "regret_bound", i, [&](Index r) { return regret(i, r); });
      out.SetTraits({.role = SeriesTraits::Role::kRegret});
    }
    if (has_cce_gap_) WriteGap(exact ? "cce_gap_avg" : "cce_gap_bound_avg", round, regret, out);
    if (!capabilities_.best_responses || !capabilities_.nash_gap) return;
    out.Write("nash_gap", kWholeGame, [&](Index r) {
      return evaluator_.game().SumOverPlayers(round.replica_count(), r, [&](int seat, Index lane) {
        return evaluator_.ComputeBestResponseGain(round, seat, lane);
      });
    });
  }

 private:
  const Evaluator& evaluator_;
  const GameCapabilities& capabilities_ = evaluator_.game().capabilities();
  bool has_cce_gap_;
  std::vector<std::unique_ptr<RegretTracker>> trackers_;
  std::vector<RoundObserver*> observers_;
};

class SwapRegretMetrics final : public Metric {
 public:
  SwapRegretMetrics(const Game& game, Index replicas) : game_(game) {
    for (int i = 0; i < game.seat_count(); ++i) {
      gains_.emplace_back(game.role(i).member_count() * replicas * GetActionCount(i),
                          GetActionCount(i));
    }
  }

  void Add(const Round& round) override {
    for (int i = 0; i < game_.seat_count(); ++i) {
      const Actions& played = round.actions[i];
      const Batch& v = round.outcomes[i].vector;
      const auto add = [&](Index r, Index a, double weight) {
        const auto gains = gains_[i].row(r * v.rows() + a);
        for (Index b = 0; b < v.rows(); ++b) gains[b] += weight * (v(b, r) - v(a, r));
      };
      for (Index r = 0; r < v.replicas(); ++r) {
        if (played.indices.rows() > 0) add(r, played.indices[r], 1);
        for (Index a = 0; a < played.points.rows(); ++a) add(r, a, played.points(a, r));
      }
    }
  }

  void Read(const Round& round, MetricWriter& out) const override {
    const auto regret = [&](int i, Index r) {
      double sum = 0;
      for (Index a = 0; a < GetActionCount(i); ++a) {
        sum += std::ranges::max(gains_[i].row(r * GetActionCount(i) + a));
      }
      return sum;
    };
    for (int i = 0; i < game_.seat_count(); ++i) {
      out.Write("swap_regret", i, [&](Index r) { return regret(i, r); });
    }
    WriteGap("ce_gap_avg", round, regret, out);
  }

 private:
  Index GetActionCount(int player) const { return game_.role(player).actions.size; }

  const Game& game_;
  // For each player, row (replica, a) holds the summed gain of replacing action a by each action.
  std::vector<Batch> gains_;
};

}  // namespace

void AddRegretMetrics(const MetricSet& set, const Evaluator& evaluator, Metrics& out) {
  out.push_back(
      std::make_unique<ExternalRegretMetrics>(evaluator, set.has(v1::METRIC_GROUP_CCE_GAP)));
  if (set.has(v1::METRIC_GROUP_DYNAMIC_REGRET)) {
    out.push_back(std::make_unique<DynamicRegretMetrics>(evaluator));
  }
  if (set.has(v1::METRIC_GROUP_SWAP_REGRET)) {
    out.push_back(std::make_unique<SwapRegretMetrics>(set.game(), evaluator.replica_count()));
  }
}

}  // namespace hannan
