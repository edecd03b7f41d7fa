#include "server/engine/model/evaluator.h"

#include "common/loops.h"
#include "common/rows.h"

namespace hannan {
namespace {

// A tracker that keeps a batch of sums, and updates it in tiles of lanes that fit in the cache.
class TiledRegret : public RegretTracker {
 public:
  TiledRegret(const Evaluator& evaluator, int seat)
      : seat_(seat),
        set_(evaluator.game().role(seat).actions),
        sums_(set_.size, evaluator.lane_count(seat)),
        thread_pool_(evaluator.block().thread_pool) {}

 protected:
  // Calls update(first lane, lane count) for each tile.
  template <class Update>
  void ForEachTile(const Update& update) const {
    constexpr Index kTileSize = 2048;
    const Index n = sums_.replicas();
    if (n <= kTileSize) return update(0, n);
    RunTasks(thread_pool_, (n + kTileSize - 1) / kTileSize, [&](Index tile) {
      update(tile * kTileSize, std::min(kTileSize, n - tile * kTileSize));
    });
  }

  int seat_;
  const ActionSet& set_;
  Batch sums_;

 private:
  ThreadPool* thread_pool_;
};

// Regret with finite actions. It sums each action's advantage over the action played, so that a
// large constant in the payoffs costs no precision.
class FiniteRegret : public TiledRegret {
 public:
  using TiledRegret::TiledRegret;

  void Add(const Round& round) override {
    const Outcome& outcome = round.outcomes[seat_];
    ForEachTile([&](Index first, Index count) {
      ForEachCell(sums_.rows(), count, [&, first](Index k, Index r) {
        sums_(k, first + r) += outcome.vector(k, first + r) - outcome.payoff[first + r];
      });
    });
  }

  double GetRegret(int /*rounds*/, Index lane) const override {
    return ComputeSupportValue(set_, sums_, lane);
  }
  void Declare(State& state) override { state.Add("advantage", sums_); }
};

// Regret on a simplex. For precision, it measures every payoff relative to the first action's.
class SimplexRegret final : public FiniteRegret {
 public:
  using FiniteRegret::FiniteRegret;

  void Add(const Round& round) override {
    const Batch& v = round.outcomes[seat_].vector;
    const Batch& x = round.actions[seat_].points;
    mean_.Fill(0);
    ForEachTile([&](Index first, Index count) {
      ForEachRow(v.rows(), count, [&, first](Index k, Index r) {
        mean_[first + r] += x(k, first + r) * (v(k, first + r) - v(0, first + r));
      });
      ForEachCell(v.rows(), count, [&, first](Index k, Index r) {
        sums_(k, first + r) += (v(k, first + r) - v(0, first + r)) - mean_[first + r];
      });
    });
  }

 private:
  Batch mean_{1, sums_.replicas()};
};

// Linearized regret: the maximum over fixed x of the sum of <v_t, x - x_t>.
class LinearRegret final : public TiledRegret {
 public:
  using TiledRegret::TiledRegret;

  void Add(const Round& round) override {
    const Batch& v = round.outcomes[seat_].vector;
    const Batch& x = round.actions[seat_].points;
    ForEachTile([&](Index first, Index count) {
      ForEachRow(v.rows(), count, [&, first](Index k, Index r) {
        sums_(k, first + r) += v(k, first + r);
        linear_payoffs_[first + r] += v(k, first + r) * x(k, first + r);
      });
    });
  }

  double GetRegret(int /*rounds*/, Index lane) const override {
    return ComputeSupportValue(set_, sums_, lane) - linear_payoffs_[lane];
  }

  void Declare(State& state) override {
    state.Add("gradients", sums_);
    state.Add("earned", linear_payoffs_);
  }

 private:
  Batch linear_payoffs_{1, sums_.replicas()};
};

// Returns the regret that a mechanism has supplied in Outcome::regret.
class SearchedRegret final : public RegretTracker {
 public:
  explicit SearchedRegret(int player) : player_(player) {}

  void Add(const Round& round) override { last_regret_ = &round.outcomes[player_].regret; }
  double GetRegret(int /*rounds*/, Index r) const override { return (*last_regret_)[r]; }

 private:
  int player_;
  const Batch* last_regret_ = nullptr;
};

}  // namespace

Evaluator::Evaluator(const Game& game, const ReplicaBlock& block)
    : game_(game), block_(block), payoffs_(game, block.replicas.count) {
  for (int seat = 0; seat < seat_count(); ++seat) {
    ranges_.append_range(SplitMembers(game, seat, replica_count()));
  }
}

void Evaluator::EvaluateAndAccumulate(const RoundInputs& inputs, RoundOutputs& outputs) {
  Evaluate(inputs, outputs);
  AccumulatePayoffs([outcomes = outputs.outcomes.data()](Lane lane) {
    return outcomes[lane.seat].payoff[lane.index];
  });
}

double Evaluator::ComputeBestResponseGain(const Round& round, int seat, Index lane) const {
  const Outcome& outcome = round.outcomes[seat];
  if (game_.capabilities().searched_gains) return outcome.gain[lane];
  const ActionSet& set = game_.role(seat).actions;
  const double best = ComputeSupportValue(set, outcome.vector, lane);
  if (set.kind != ActionSet::Kind::kSimplex) return Max(best - outcome.payoff[lane], 0);
  double gain = 0;
  for (Index k = 0; k < set.size; ++k) {
    gain += round.actions[seat].points(k, lane) * (best - outcome.vector(k, lane));
  }
  return gain;
}

void Evaluator::WriteBestResponseGains(const Round& round, int seat, Batch& out) const {
  const Outcome& outcome = round.outcomes[seat];
  if (block_.vectors && game_.role(seat).actions.finite()) {
    MaxRows(outcome.vector, out);
    return ForEach(out.size(), [&](Index r) { out[r] = Max(out[r] - outcome.payoff[r], 0); });
  }
  for (Index r = 0; r < out.size(); ++r) out[r] = ComputeBestResponseGain(round, seat, r);
}

std::unique_ptr<RegretTracker> Evaluator::NewRegretTracker(int seat) const {
  const ActionSet& set = game_.role(seat).actions;
  if (game_.capabilities().searched_regret) return std::make_unique<SearchedRegret>(seat);
  if (set.finite()) return std::make_unique<FiniteRegret>(*this, seat);
  if (set.uses_probabilities()) return std::make_unique<SimplexRegret>(*this, seat);
  return std::make_unique<LinearRegret>(*this, seat);
}

}  // namespace hannan
