#include "common/loops.h"
#include "common/rows.h"
#include "server/engine/games/table_game.h"

namespace hannan {
namespace {

std::vector<Role> MakeSimplexRoles(std::vector<Role> roles) {
  for (Role& role : roles) role.actions = ActionSet::Simplex(role.actions.size);
  return roles;
}

class MixedEvaluator final : public Evaluator {
 public:
  MixedEvaluator(const Game& game, const ReplicaBlock& block, const Game& finite_game)
      : Evaluator(game, block), table_(*game.table()) {
    ReplicaBlock profile_block = block;
    profile_block.replicas = {0, std::min<Index>(table_.profile_count(), 64)};
    finite_evaluator_ = finite_game.NewEvaluator(profile_block);
  }

  void Evaluate(const RoundInputs& inputs, RoundOutputs& outputs) override {
    for (int i = 0; i < player_count(); ++i) {
      Outcome& outcome = outputs.outcomes[i];
      ComputeExpectation(inputs, i, table_.rows(i).data(), outcome.vector, outcome.payoff);
    }
  }

  // Returns the finite game's ratio metrics, with both terms replaced by their expectations.
  std::vector<RatioDefinition> GetRatioMetrics() const override {
    std::vector<RatioDefinition> ratios = finite_evaluator_->GetRatioMetrics();
    for (RatioDefinition& ratio : ratios) {
      // Indexed by profile, which is the layout of player 0's rows.
      std::vector<double> numerators, denominators;
      Batch numerator(1, finite_evaluator_->replica_count()), denominator = numerator;
      EvaluateAllProfiles(*finite_evaluator_, table_, [&](const Round& round, Index, Index count) {
        ratio.write_terms(round, numerator, denominator);
        numerators.append_range(numerator.cells().first(count));
        denominators.append_range(denominator.cells().first(count));
      });
      ratio.write_terms =
          [this, numerators = std::move(numerators), denominators = std::move(denominators),
           by_action = Batch(table_.action_count(0), replica_count())](
              const Round& round, Batch& mean_numerator, Batch& mean_denominator) mutable {
            ComputeExpectation(round, 0, numerators.data(), by_action, mean_numerator);
            ComputeExpectation(round, 0, denominators.data(), by_action, mean_denominator);
          };
    }
    return ratios;
  }

  // A fixed finite game's other metrics read only the payoffs.
  void AddMetrics(Metrics& out) const override { finite_evaluator_->AddMetrics(out); }

 private:
  // `rows` is laid out as Table::rows(player). Writes its expectation given each of the player's
  // actions to `by_action`, and overall to `mean`.
  void ComputeExpectation(const RoundInputs& round, int player, const double* rows,
                          Batch& by_action, Batch& mean) const {
    by_action.Fill(0);
    AddRows(round, player, std::ssize(players_with_choice_) - 1, rows, ones_, by_action);
    Dot(by_action, round.actions[player].points, mean);
  }

  // Adds to `sum` each row that players_with_choice_[0 .. depth] can reach from `row`, weighted by
  // its probability. `reach` is the probability of the later players' actions.
  void AddRows(const RoundInputs& round, int player, Index depth, const double* row,
               const Batch& reach, Batch& sum) const {
    if (depth < 0) {
      return ForEachCell(sum, [&, row](Index k, Index r) { sum(k, r) += row[k] * reach[r]; });
    }
    const int other = players_with_choice_[depth];
    if (other == player) return AddRows(round, player, depth - 1, row, reach, sum);
    const Batch& x = round.actions[other].points;
    Batch& next = reaches_[depth];
    for (Index a = 0; a < x.rows(); ++a) {
      ForEach(next.size(), [&, a](Index r) { next[r] = reach[r] * x(a, r); });
      AddRows(round, player, depth - 1, row + a * table_.GetRowStride(player, other), next, sum);
    }
  }

  const Table& table_;
  std::vector<int> players_with_choice_ = table_.GetPlayersWithChoice();
  Batch ones_{1, replica_count(), 1};
  // Scratch space, one batch for each depth.
  mutable std::vector<Batch> reaches_{players_with_choice_.size(), ones_};
  std::unique_ptr<Evaluator> finite_evaluator_;
};

class MixedGame final : public TableGame {
 public:
  MixedGame(std::unique_ptr<Game> finite_game, const std::shared_ptr<const Table>& table)
      : TableGame(table, MakeSimplexRoles(table->roles())), finite_game_(std::move(finite_game)) {}

  std::unique_ptr<Evaluator> NewEvaluator(const ReplicaBlock& block) const override {
    return std::make_unique<MixedEvaluator>(*this, block, *finite_game_);
  }

 private:
  std::unique_ptr<Game> finite_game_;
};

}  // namespace

GameOr MakeMixedExtension(std::unique_ptr<Game> finite_game) {
  const auto table = GetPayoffTable(*finite_game);
  if (table == nullptr) {
    return Invalid("needs a fixed, finite game that is small enough for a payoff table");
  }
  return std::make_unique<MixedGame>(std::move(finite_game), table);
}

}  // namespace hannan
