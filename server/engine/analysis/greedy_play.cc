#include "server/engine/analysis/greedy_play.h"

#include <map>

namespace hannan {

GreedyPlay::GreedyPlay(const Game& game, const std::vector<SavedState>& states,
                       const std::vector<Index>& levels)
    : game_(game), strides_(game.player_count(), 1) {
  Index profile = 0;
  for (int i = 0; i < game.player_count(); ++i) {
    const SavedState& state = states[i];
    const std::span<const double> policy = FindArray(state, "policy")->replica_cells(0);
    const Index level_size = std::ssize(policy) / std::max<Index>(game.role(i).context.count(), 1);
    policies_.push_back(policy.subspan(levels[i] * level_size, level_size));
    discounts_.push_back(FindArray(state, "discount")->cells[0]);
    if (policies_.back().size() > 1) {
      profile = static_cast<Index>(FindArray(state, "last")->cells[0]);
    }
  }
  for (int i = game.player_count() - 1; i > 0; --i) {
    strides_[i - 1] = strides_[i] * game.role(i).actions.size;
  }
  std::map<Index, Index> visit_indices;
  for (; visit_indices.emplace(profile, cycle_.size()).second; profile = GetNextProfile(profile)) {
    cycle_.push_back(profile);
  }
  cycle_.erase(cycle_.begin(), cycle_.begin() + visit_indices[profile]);
}

Index GreedyPlay::GetNextProfile(Index profile) const {
  Index next = 0;
  for (std::size_t i = 0; i < policies_.size(); ++i) {
    next += strides_[i] * static_cast<Index>(policies_[i][policies_[i].size() > 1 ? profile : 0]);
  }
  return next;
}

double GreedyPlay::GetPayoff(const Table& table, int player, Index profile) const {
  Index table_profile = 0;
  for (int i = 0; i < game_.player_count(); ++i) {
    table_profile += table.stride(i) * GetAction(profile, i);
  }
  return table.payoff(player, table_profile);
}

// Returns the player's discounted payoff from greedy play that starts at `profile`.
double GreedyPlay::ComputeDiscountedPayoff(const Table& table, int player, Index profile) const {
  double value = 0;
  double weight = 1;
  for (int t = 0; t < 10'000 && weight > 1e-13; ++t, profile = GetNextProfile(profile)) {
    value += weight * GetPayoff(table, player, profile);
    weight *= discounts_[player];
  }
  return value;
}

Index GreedyPlay::ApplyBestResponse(const Table& table, int player, Index profile) const {
  const Index first = profile - GetAction(profile, player) * strides_[player];
  for (Index a = 0; a < table.action_count(player); ++a) {
    const Index candidate = first + a * strides_[player];
    if (GetPayoff(table, player, candidate) > GetPayoff(table, player, profile)) {
      profile = candidate;
    }
  }
  return profile;
}

std::pair<double, double> GreedyPlay::GetActionValues(Index profile, int player) const {
  double rival_sum = 0;
  for (int i = 0; i < game_.player_count(); ++i) {
    if (i != player) rival_sum += GetActionValue(game_.role(i), GetAction(profile, i));
  }
  return {GetActionValue(game_.role(player), GetAction(profile, player)),
          rival_sum / (game_.player_count() - 1)};
}

Deviation GreedyPlay::SimulateDeviations(const Table& table) const {
  Deviation mean;
  const double weight = 1 / static_cast<double>(cycle_.size() * game_.player_count());
  for (const Index previous : cycle_) {
    for (int i = 0; i < game_.player_count(); ++i) {
      const Index planned = GetNextProfile(previous);
      const Index forced = ApplyBestResponse(table, i, planned);
      if (ComputeDiscountedPayoff(table, i, forced) < ComputeDiscountedPayoff(table, i, planned)) {
        mean.unprofitable += weight;
      }
      mean.rival_response += weight * (GetActionValues(GetNextProfile(forced), i).second /
                                           GetActionValues(forced, i).second -
                                       1);
      Index profile = previous;
      for (int t = 0; t < Deviation::kRounds; ++t) {
        const auto [deviator_value, rival_mean] = GetActionValues(profile, i);
        mean.deviator[t] += weight * deviator_value;
        mean.rivals[t] += weight * rival_mean;
        profile = t == 0 ? forced : GetNextProfile(profile);
      }
    }
  }
  return mean;
}

}  // namespace hannan
