#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "common/loops.h"
#include "common/state.h"
#include "server/engine/base/thread_pool.h"
#include "server/engine/model/game.h"
#include "server/engine/model/metric.h"
#include "server/engine/model/payoff_sums.h"

namespace hannan {

// The range of replicas that one evaluator serves, and the match settings that it needs.
struct ReplicaBlock {
  ReplicaRange replicas;
  int rounds = 1;
  int stable_for = 0;     // The spec's `stop.stable_for`, or 0.
  std::uint64_t key = 0;  // The game's random key; see common/random.h.
  // If false, Outcome::vector is used only for regret and best responses, so an evaluator that
  // computes those another way need not write it.
  bool vectors = true;
  // Set if the evaluator serves one state of a game with `states`: the index of that state.
  std::optional<int> state;
  bool reveals_actions = false;  // Whether some seat has `reveal_actions`.
  // If set, the block's large groups are divided among these threads.
  ThreadPool* thread_pool = nullptr;
};

// Tracks the regret of one seat's players in constant memory.
class RegretTracker : public RoundObserver {
 public:
  // Returns the regret over rounds 1 to `rounds`, all of which must have been evaluated and added.
  virtual double GetRegret(int rounds, Index lane) const = 0;
  // Declares the tracker's arrays, so that a player with a context can keep a copy for each level.
  virtual void Declare(State& /*state*/) {}
};

// Defines a metric: the sum of a numerator over rounds, divided by the sum of a denominator.
struct RatioDefinition {
  std::string name;
  int player = kWholeGame;
  int window = 0;  // The number of final rounds that it covers; 0 for all.
  // Writes both terms for the last round evaluated, one row each.
  std::function<void(const Round&, Batch& numerator, Batch& denominator)> write_terms;
};

// Computes a game's payoffs, best-response gains and regret for one block of replicas. The default
// implementations derive the last two from the outcomes alone, which is exact if each payoff is
// linear in the player's own action, as in every finite game. An evaluator must outlive the
// trackers and metrics that it creates.
class Evaluator {
 public:
  Evaluator(const Game& game, const ReplicaBlock& block);
  virtual ~Evaluator() = default;

  // Writes the outcomes of the actions, which are feasible. Allocates nothing.
  virtual void Evaluate(const RoundInputs& inputs, RoundOutputs& outputs) = 0;
  void EvaluateRound(Round& round) { Evaluate(round, round); }

  // Evaluates a round of the match, and adds it to payoffs(). A game may override this to do both
  // in one pass, together with the sums that its regret needs.
  virtual void EvaluateAndAccumulate(const RoundInputs& inputs, RoundOutputs& outputs);

  // In a game with states: moves to the states that follow the round just evaluated.
  virtual void AdvanceState(const RoundInputs& /*inputs*/) {}

  // In a game with contexts: writes those of `round`, which follows the last round evaluated.
  virtual void WriteContexts(int /*round*/, std::vector<Context>& /*contexts*/) {}

  // In an external game: the buffer that must be filled before Evaluate or the first WriteContexts.
  virtual RoundOutputs* external_outputs() { return nullptr; }

  const Game& game() const { return game_; }
  const ReplicaBlock& block() const { return block_; }
  int player_count() const { return game_.player_count(); }
  int seat_count() const { return game_.seat_count(); }
  Index replica_count() const { return block_.replicas.count; }
  Index lane_count(int seat) const { return game_.role(seat).member_count() * replica_count(); }

  const PayoffSums& payoffs() const { return payoffs_; }

  // Returns the payoff that the player in `lane` could gain by changing its action in the last
  // round evaluated.
  virtual double ComputeBestResponseGain(const Round& round, int seat, Index lane) const;

  // Writes ComputeBestResponseGain for every lane to the one row of `out`.
  void WriteBestResponseGains(const Round& round, int seat, Batch& out) const;

  // The default tracks the regret of the linearised payoffs: in a concave game, an upper bound.
  virtual std::unique_ptr<RegretTracker> NewRegretTracker(int seat) const;

  // The game-specific metrics. If the evaluator serves one state of a game with `states`, those
  // from AddMetrics observe every round, and must skip the replicas that are not in
  // ReplicaBlock::state.
  virtual std::vector<RatioDefinition> GetRatioMetrics() const { return {}; }
  virtual void AddMetrics(Metrics& /*out*/) const {}

 protected:
  // Calls visit(range) for ranges that cover every seat's members, in any order and concurrently.
  template <class Visit>
  void ForEachMemberRange(const Visit& visit) const {
    RunTasks(block_.thread_pool, std::ssize(ranges_), [&](Index i) { visit(ranges_[i]); });
  }

  // Calls body(lane) for every player and replica, as the loops of common/loops.h do.
  template <class Body>
  void ForEachLane(Body body) const {
    const Index n = replica_count();
    if (!game_.has_groups()) {
      return ForEachRow(seat_count(), n, [=](Index i, Index r) { body({i, i, i * n + r, r, r}); });
    }
    ForEachMemberRange([&](const MemberRange& range) {
      const Index seat = range.seat;
      const Index first = range.first;
      const Index row = game_.GetFirstRow(range.seat) + first;
      if (n == 1) {
        return ForEach(range.count, [=](Index m) { body({seat, row + m, row + m, first + m, 0}); });
      }
      ForEachRow(range.count, n, [=](Index m, Index r) {
        body({seat, row + m, (row + m) * n + r, (first + m) * n + r, r});
      });
    });
  }

  // Adds a round to payoffs(). Calls payoff(lane) once for each Lane, inside ForEachLane.
  template <class Payoff>
  void AccumulatePayoffs(Payoff payoff) {
    payoffs_.Add([this](auto body) { this->ForEachLane(body); }, payoff);
  }

 private:
  const Game& game_;
  ReplicaBlock block_;
  PayoffSums payoffs_;
  std::vector<MemberRange> ranges_;
};

}  // namespace hannan
