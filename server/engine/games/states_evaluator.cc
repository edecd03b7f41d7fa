#include "server/engine/games/states_evaluator.h"

#include <map>
#include <utility>

#include "common/loops.h"
#include "common/random.h"

namespace hannan {
namespace {

// Copies `from` to `to` in the replicas that are in `state`.
void CopyInState(const IndexBatch& states, int state, const Batch& from, Batch& to) {
  ForEachCell(to, [&, state](Index k, Index r) {
    const double source = from(k, r);
    const double target = to(k, r);
    to(k, r) = states[r] == state ? source : target;
  });
}

// Exact regret if the payoff is quadratic in the player's scalar action: with the gradient g and
// the curvature c, playing y instead of x gains (y - x) (g + c (y - x) / 2).
class QuadraticRegret final : public RegretTracker {
 public:
  QuadraticRegret(int player, const ActionSet& set, std::vector<double> curvatures, Index replicas)
      : player_(player), set_(set), curvatures_(std::move(curvatures)), sums_(3, replicas) {}

  void Add(const Round& round) override {
    for (Index r = 0; r < sums_.replicas(); ++r) {
      const double c = curvatures_[round.state[r]];
      const double g = round.outcomes[player_].vector[r];
      const double x = round.actions[player_].points[r];
      sums_(0, r) += x * (c * x / 2 - g);
      sums_(1, r) += g - c * x;
      sums_(2, r) += c / 2;
    }
  }

  double GetRegret(int /*rounds*/, Index r) const override {
    const double y =
        Clamp(DivideOrZero(sums_(1, r), -2 * sums_(2, r)), set_.lower[0], set_.upper[0]);
    return sums_(0, r) + y * (sums_(1, r) + y * sums_(2, r));
  }

  void Declare(State& state) override { state.Add("sums", sums_); }

 private:
  int player_;
  const ActionSet& set_;
  std::vector<double> curvatures_;
  Batch sums_;  // The coefficients of 1, y and y^2.
};

// The states' own metrics. Each replica has the values of the state that it is in, or NaN in a
// series that this state lacks.
class CurrentStateMetrics final : public Metric {
 public:
  // `sample_round` is any round of one of the states.
  CurrentStateMetrics(const std::vector<std::unique_ptr<Evaluator>>& evaluators,
                      const Round& sample_round)
      : game_(evaluators[0]->game()) {
    std::map<std::pair<std::string, int>, Index> row_indices;
    for (const auto& evaluator : evaluators) {
      StateMetrics& state = states_.emplace_back();
      evaluator->AddMetrics(state.metrics);
      std::vector<Series> state_series;
      ReadAllMetrics(state.metrics, sample_round, MetricWriter(game_, state_series));
      for (const auto& metric : state.metrics) observers_.push_back(metric.get());
      for (const Series& series : state_series) {
        const auto [entry, is_new] =
            row_indices.try_emplace({series.name, series.player}, std::ssize(series_));
        if (is_new) series_.push_back(series);
        state.rows.push_back(entry->second);
      }
    }
  }

  void Add(const Round& round) override { AddToAll(round, observers_); }

  void Read(const Round& round, MetricWriter& out) const override {
    Batch values(std::ssize(series_), round.replica_count(), NAN);
    for (int s = 0; s < std::ssize(states_); ++s) {
      if (!std::ranges::contains(round.state.cells(), s)) continue;
      const StateMetrics& state = states_[s];
      Batch state_values(std::ssize(state.rows), round.replica_count());
      ReadAllMetrics(
          state.metrics, round,
          MetricWriter(game_, state_values, {0, round.replica_count()}, state_values.rows()));
      for (Index k = 0; k < state_values.rows(); ++k) {
        for (Index r = 0; r < state_values.replicas(); ++r) {
          if (round.state[r] == s) values(state.rows[k], r) = state_values(k, r);
        }
      }
    }
    for (Index k = 0; k < values.rows(); ++k) {
      const Series& series = series_[k];
      const std::string_view name = std::string_view(series.name).substr(0, series.name.find('['));
      out.Write(name, series.player, series.component, [&](Index r) { return values(k, r); });
      SeriesTraits traits = series.traits;
      traits.partial = true;
      out.SetTraits(traits);
    }
  }

 private:
  struct StateMetrics {
    Metrics metrics;
    std::vector<Index> rows;  // The index in series_ of each series that they write.
  };

  std::vector<StateMetrics> states_;
  const Game& game_;
  std::vector<Series> series_;
  std::vector<RoundObserver*> observers_;
};

// Each state that some replica is in evaluates all replicas, and each replica keeps the outcome of
// its current state.
class StatesEvaluator final : public Evaluator {
 public:
  StatesEvaluator(const Game& game, const ReplicaBlock& block, const StateRules& rules)
      : Evaluator(game, block),
        rules_(rules),
        draws_(block.key, Purpose::kState, 1, block.replicas),
        scratch_(rules.games[0]->NewRound(replica_count())),
        next_states_(1, replica_count()),
        is_present_(rules.games.size()) {
    ReplicaBlock state_block = block;
    state_block.vectors = true;  // Regret is across the states.
    for (const auto& state_game : rules.games) {
      state_block.state = static_cast<int>(evaluators_.size());
      evaluators_.push_back(state_game->NewEvaluator(state_block));
    }
  }

  void WriteContexts(int round, std::vector<Context>& contexts) override {
    for (int state = 0; !scratch_.contexts.empty() && state < std::ssize(evaluators_); ++state) {
      evaluators_[state]->WriteContexts(round, scratch_.next_contexts);
      for (int i = 0; i < player_count(); ++i) {
        CopyContextInState(state, scratch_.next_contexts[i], contexts[i]);
      }
    }
    for (int i = 0; rules_.observed && i < player_count(); ++i) {
      Context& context = contexts[i];
      std::ranges::copy(next_states_.cells(),
                        context.values.row(context.values.rows() - 1).begin());
      const auto levels = static_cast<std::int32_t>(rules_.games[0]->role(i).context.count());
      for (Index r = 0; r < context.indices.size(); ++r) {
        context.indices[r] =
            levels == 0 ? next_states_[r] : next_states_[r] * levels + context.indices[r];
      }
    }
  }

  void Evaluate(const RoundInputs& inputs, RoundOutputs& outputs) override {
    outputs.state = next_states_;
    std::ranges::fill(is_present_, 0);
    for (const std::int32_t state : next_states_.cells()) is_present_[state] = 1;
    ForEachPresentState([&](int state, bool first) {
      evaluators_[state]->Evaluate(inputs, first ? outputs : scratch_);
      for (int i = 0; !first && i < player_count(); ++i) {
        CopyInState(outputs.state, state, scratch_.outcomes[i].payoff, outputs.outcomes[i].payoff);
        CopyInState(outputs.state, state, scratch_.outcomes[i].vector, outputs.outcomes[i].vector);
      }
    });
  }

  void AdvanceState(const RoundInputs& inputs) override {
    if (rules_.switch_every > 0) {
      return next_states_.Fill(inputs.number / rules_.switch_every %
                               static_cast<int>(is_present_.size()));
    }
    const double* u = draws_.At(inputs.number);
    for (Index r = 0; r < replica_count(); ++r) {
      std::int32_t next_state = 0;
      for (const double threshold : rules_.thresholds[next_states_[r]]) {
        next_state += threshold <= u[r] ? 1 : 0;
      }
      next_states_[r] = next_state;
    }
  }

  double ComputeBestResponseGain(const Round& round, int player, Index r) const override {
    return evaluators_[round.state[r]]->ComputeBestResponseGain(round, player, r);
  }

  std::unique_ptr<RegretTracker> NewRegretTracker(int player) const override {
    std::vector<double> curvatures;
    for (const auto& state_game : rules_.games) {
      if (!state_game->GetCurvature()) return Evaluator::NewRegretTracker(player);
      curvatures.push_back(*state_game->GetCurvature());
    }
    return std::make_unique<QuadraticRegret>(player, game().role(player).actions,
                                             std::move(curvatures), replica_count());
  }

  // A ratio metric covers the rounds played in the states that define it.
  std::vector<RatioDefinition> GetRatioMetrics() const override {
    using TermWriter = decltype(RatioDefinition::write_terms);
    std::vector<RatioDefinition> ratios;
    std::vector<std::vector<TermWriter>> writers;  // [ratio][state]
    for (std::size_t state = 0; state < evaluators_.size(); ++state) {
      for (const RatioDefinition& ratio : evaluators_[state]->GetRatioMetrics()) {
        const auto index =
            std::ranges::find(ratios, ratio.name, &RatioDefinition::name) - ratios.begin();
        if (index == std::ssize(ratios)) {
          ratios.push_back(ratio);
          writers.emplace_back(evaluators_.size());
        }
        writers[index][state] = ratio.write_terms;
      }
    }
    for (std::size_t s = 0; s < ratios.size(); ++s) {
      ratios[s].write_terms =
          [this, writers = writers[s], state_numerator = Batch(1, replica_count()),
           state_denominator = Batch(1, replica_count())](const Round& round, Batch& numerator,
                                                          Batch& denominator) mutable {
            ForEachPresentState([&](int state, bool /*first*/) {
              if (writers[state]) {
                writers[state](round, state_numerator, state_denominator);
              } else {
                state_numerator.Fill(0);
                state_denominator.Fill(0);
              }
              CopyInState(round.state, state, state_numerator, numerator);
              CopyInState(round.state, state, state_denominator, denominator);
            });
          };
    }
    return ratios;
  }

  void AddMetrics(Metrics& out) const override {
    out.push_back(std::make_unique<CurrentStateMetrics>(evaluators_, scratch_));
  }

 private:
  // Calls visit(state, is_first) for each state that some replica was in during the last round.
  template <class Visit>
  void ForEachPresentState(const Visit& visit) const {
    bool first = true;
    for (int state = 0; state < std::ssize(is_present_); ++state) {
      if (is_present_[state] != 0) visit(state, std::exchange(first, false));
    }
  }

  void CopyContextInState(int state, const Context& from, Context& to) const {
    for (Index r = 0; r < replica_count(); ++r) {
      if (next_states_[r] != state) continue;
      for (Index k = 0; k < from.values.rows(); ++k) to.values(k, r) = from.values(k, r);
      if (from.indices.rows() > 0) to.indices[r] = from.indices[r];
    }
  }

  const StateRules& rules_;
  std::vector<std::unique_ptr<Evaluator>> evaluators_;
  UniformStream draws_;
  Round scratch_;                         // Holds one state's outcomes and contexts.
  IndexBatch next_states_;                // Each replica's state in the next round.
  std::vector<std::uint8_t> is_present_;  // For each state, as of the last round.
};

}  // namespace

std::unique_ptr<Evaluator> NewStatesEvaluator(const Game& game, const ReplicaBlock& block,
                                              const StateRules& rules) {
  return std::make_unique<StatesEvaluator>(game, block, rules);
}

}  // namespace hannan
