#include "server/engine/games/table_game.h"

#include "common/kernels/kernels.h"
#include "common/loops.h"

namespace hannan {
namespace {

// Sums each action's advantage over the action played, from the table instead of Outcome::vector.
class TableRegret final : public RegretTracker {
 public:
  TableRegret(const Table& table, int player, const IndexBatch& offsets)
      : table_(table),
        player_(player),
        offsets_(offsets),
        advantage_(offsets.size(), GetPaddedLength(table.action_count(player))) {}

  void Add(const Round& round) override {
    AddTableRows(table_.rows(player_).data(), offsets_, round.outcomes[player_].payoff,
                 round.playing, advantage_);
  }

  double GetRegret(int /*rounds*/, Index r) const override {
    return std::ranges::max(advantage_.row(r).first(table_.action_count(player_)));
  }

 private:
  const Table& table_;
  int player_;
  const IndexBatch& offsets_;
  Batch advantage_;  // A row for each replica.
};

}  // namespace

TableEvaluator::TableEvaluator(const Game& game, const ReplicaBlock& block, const Table& table)
    : Evaluator(game, block),
      table_(table),
      offsets_(player_count(), IndexBatch(1, replica_count())) {}

void TableEvaluator::Evaluate(const RoundInputs& inputs, RoundOutputs& outputs) {
  replica_count() == 1 ? LookUpOne(inputs, outputs) : LookUpAll(inputs, outputs);
}

void TableEvaluator::LookUpOne(const RoundInputs& inputs, RoundOutputs& outputs) {
  const Actions* const actions = inputs.actions.data();
  for (int i = 0, n = player_count(); i < n; ++i) {
    Index offset = 0;
    for (const int j : players_with_choice_) {
      offset += j == i ? 0 : table_.GetRowStride(i, j) * actions[j].indices[0];
    }
    offsets_[i][0] = static_cast<std::int32_t>(offset);
    const double* const row = table_.rows(i).data() + offset;
    Outcome& outcome = outputs.outcomes[i];
    outcome.payoff[0] = row[actions[i].indices[0]];
    if (!block().vectors) continue;
    ForEach(outcome.vector.rows(), [row, to = outcome.vector.data()](Index k) { to[k] = row[k]; });
  }
}

void TableEvaluator::LookUpAll(const RoundInputs& inputs, RoundOutputs& outputs) {
  for (int i = 0; i < player_count(); ++i) {
    IndexBatch& offsets = offsets_[i];  // They stay 0 if no rival has a choice.
    std::int32_t keep_mask = 0;         // 0 makes the first rival's term overwrite.
    for (const int j : players_with_choice_) {
      if (j == i) continue;
      const auto stride = static_cast<std::int32_t>(table_.GetRowStride(i, j));
      const IndexBatch& rival_actions = inputs.actions[j].indices;
      ForEach(offsets.size(), [&, stride, keep_mask](Index r) {
        offsets[r] = (offsets[r] & keep_mask) + stride * rival_actions[r];
      });
      keep_mask = -1;
    }
    Outcome& outcome = outputs.outcomes[i];
    const double* const rows = table_.rows(i).data();
    const IndexBatch& played = inputs.actions[i].indices;
    for (Index r = 0; r < played.size(); ++r) outcome.payoff[r] = rows[offsets[r] + played[r]];
    if (block().vectors) GatherRows(rows, offsets, outcome.vector);
  }
}

double TableEvaluator::ComputeBestResponseGain(const Round& round, int player,
                                               Index replica) const {
  const auto vector =
      table_.rows(player).subspan(offsets_[player][replica], table_.action_count(player));
  return std::ranges::max(vector) - round.outcomes[player].payoff[replica];
}

std::unique_ptr<RegretTracker> TableEvaluator::NewRegretTracker(int player) const {
  if (block().vectors) return Evaluator::NewRegretTracker(player);
  return std::make_unique<TableRegret>(table_, player, offsets_[player]);
}

}  // namespace hannan
