#include "server/studies/check/opponent.h"

#include <bit>
#include <cmath>
#include <ranges>

#include "common/rows.h"

namespace hannan {
namespace {

struct OpponentOptions {
  OpponentKind kind;
  std::uint64_t key;
  double scale;
};

class OpponentEvaluator final : public Evaluator {
 public:
  OpponentEvaluator(const Game& game, const ReplicaBlock& block, const OpponentOptions& options)
      : Evaluator(game, block),
        options_(options),
        action_set_(game.role(0).actions),
        payoff_draws_(options.key, Purpose::kGame, action_set_.size, block.replicas),
        context_draws_(options.key, Purpose::kValue, 1, block.replicas),
        previous_(action_set_, replica_count()),
        transition_counts_(is_adaptive() ? action_set_.size * action_set_.size : 0,
                           replica_count()) {}

  void WriteContexts(int round, std::vector<Context>& contexts) override {
    const ContextForm& context = game().role(0).context;
    const double* uniform = context_draws_.At(round);
    for (Index r = 0; r < replica_count(); ++r) {
      const Index level = contexts[0].indices[r] =
          static_cast<std::int32_t>(uniform[r] * static_cast<double>(context.count()));
      for (Index k = 0; k < context.size(); ++k) {
        contexts[0].values(k, r) = context.levels[level * context.size() + k];
      }
    }
  }

  void Evaluate(const RoundInputs& inputs, RoundOutputs& outputs) override {
    const Actions& actions = inputs.actions[0];
    Outcome& outcome = outputs.outcomes[0];
    WriteVector(inputs, outcome.vector);
    if (action_set_.finite()) {
      SelectRows(outcome.vector, actions.indices, outcome.payoff);
    } else {
      Dot(outcome.vector, actions.points, outcome.payoff);
    }
    for (Index r = 0; is_adaptive() && r < actions.indices.size(); ++r) {
      ++transition_counts_(previous_.indices[r] * action_set_.size + actions.indices[r], r);
    }
    previous_ = actions;
  }

 private:
  bool is_adaptive() const { return options_.kind == OpponentKind::kAdaptive; }

  // Returns the finite action that has most often followed the previous one.
  Index PredictAction(Index r) const {
    return *std::ranges::max_element(
        std::views::iota(Index{0}, action_set_.size), {}, [&](Index next) {
          return transition_counts_(previous_.indices[r] * action_set_.size + next, r);
        });
  }

  void WriteVector(const RoundInputs& inputs, Batch& vector) {
    const double* uniform = payoff_draws_.At(inputs.number);
    const Index phase = options_.kind == OpponentKind::kSwitching
                            ? std::bit_width(static_cast<unsigned>(inputs.number))
                            : 0;
    for (Index r = 0; r < replica_count(); ++r) {
      const Index level = inputs.contexts.empty() ? 0 : inputs.contexts[0].indices[r];
      const Index predicted = is_adaptive() && action_set_.finite() ? PredictAction(r) : 0;
      for (Index k = 0; k < action_set_.size; ++k) {
        bool is_rewarded = uniform[k * replica_count() + r] <
                           (k == (r + phase + level) % action_set_.size ? 0.7 : 0.4);
        if (is_adaptive()) {
          is_rewarded = action_set_.finite() ? k != predicted
                                             : 2 * previous_.points(k, r) <
                                                   action_set_.lower[k] + action_set_.upper[k];
        }
        vector(k, r) = options_.scale * ((is_rewarded ? 1 : 0) - (action_set_.finite() ? 0 : 0.5));
      }
    }
  }

  const OpponentOptions& options_;
  const ActionSet& action_set_;
  UniformStream payoff_draws_, context_draws_;
  Actions previous_;
  Batch transition_counts_;  // How often each finite action has followed each.
};

class OpponentGame final : public Game {
 public:
  OpponentGame(const Seat& seat, OpponentOptions options)
      : Game("Opponent", {{.actions = seat.actions, .context = seat.context}},
             {.fixed = false, .best_responses = false}),
        options_(options) {}

  std::unique_ptr<Evaluator> NewEvaluator(const ReplicaBlock& block) const override {
    return std::make_unique<OpponentEvaluator>(*this, block, options_);
  }
  double GetWorstPayoff(int /*player*/) const override { return -HUGE_VAL; }

 private:
  OpponentOptions options_;
};

}  // namespace

std::shared_ptr<const Game> MakeOpponentGame(OpponentKind kind, const Seat& seat, double scale) {
  return std::make_shared<OpponentGame>(seat, OpponentOptions{kind, seat.key + 1, scale});
}

}  // namespace hannan
