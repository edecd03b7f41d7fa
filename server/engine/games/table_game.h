#pragma once

#include <memory>

#include "server/engine/games/games.h"

namespace hannan {

// Looks up payoffs in `table`, which must outlive it.
class TableEvaluator : public Evaluator {
 public:
  TableEvaluator(const Game& game, const ReplicaBlock& block, const Table& table);

  void Evaluate(const RoundInputs& inputs, RoundOutputs& outputs) override;
  double ComputeBestResponseGain(const Round& round, int player, Index replica) const override;
  std::unique_ptr<RegretTracker> NewRegretTracker(int player) const override;

 private:
  // With one replica, loops over replicas cost more than the lookups.
  void LookUpOne(const RoundInputs& inputs, RoundOutputs& outputs);
  void LookUpAll(const RoundInputs& inputs, RoundOutputs& outputs);

  const Table& table_;
  std::vector<int> players_with_choice_ = table_.GetPlayersWithChoice();
  std::vector<IndexBatch> offsets_;  // Where each replica's vector starts in Table::rows(player).
};

// A finite game that is given by its table.
class TableGame : public Game {
 public:
  explicit TableGame(Table table) : TableGame(std::make_shared<const Table>(std::move(table))) {}
  explicit TableGame(const std::shared_ptr<const Table>& table)
      : TableGame(table, table->roles()) {}

  std::unique_ptr<Evaluator> NewEvaluator(const ReplicaBlock& block) const override {
    return std::make_unique<TableEvaluator>(*this, block, *table_);
  }
  double GetWorstPayoff(int player) const override {
    return std::ranges::min(table_->rows(player));
  }
  std::shared_ptr<const Table> table() const override { return table_; }

 protected:
  TableGame(std::shared_ptr<const Table> table, std::vector<Role> roles)
      : Game(table->title(), std::move(roles)), table_(std::move(table)) {}

 private:
  std::shared_ptr<const Table> table_;
};

// Returns the game in which the players of `finite_game` choose probabilities and get expected
// payoffs. Fails unless it has a payoff table.
GameOr MakeMixedExtension(std::unique_ptr<Game> finite_game);

}  // namespace hannan
