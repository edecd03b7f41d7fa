#pragma once

#include <array>
#include <vector>

#include "common/state.h"
#include "server/engine/model/table.h"

namespace hannan {

// The response of greedy play when one player is forced to play its best response for one round.
// Every field is a mean over the profiles of the cycle and over the deviating player.
struct Deviation {
  static constexpr int kRounds = 21;

  double unprofitable = 0;    // Fraction of deviations that lower the discounted payoff.
  double rival_response = 0;  // Relative change in rivals' action values one round later.
  // Action values by round: index 0 is the round before the deviation, and 1 is the deviation.
  std::array<double, kRounds> deviator{}, rivals{};
};

// Deterministic play of one replica, in which each player follows the `policy` of its saved state.
class GreedyPlay {
 public:
  // levels[i] is the fixed context level of player i, or 0 if it has no finite context.
  GreedyPlay(const Game& game, const std::vector<SavedState>& states,
             const std::vector<Index>& levels);

  // The limit cycle reached from the `last` profile. Profiles are numbered as in a policy.
  const std::vector<Index>& cycle() const { return cycle_; }

  Deviation SimulateDeviations(const Table& table) const;

 private:
  Index GetNextProfile(Index profile) const;
  Index GetAction(Index profile, int player) const {
    return profile / strides_[player] % game_.role(player).actions.size;
  }
  double GetPayoff(const Table& table, int player, Index profile) const;
  double ComputeDiscountedPayoff(const Table& table, int player, Index profile) const;
  Index ApplyBestResponse(const Table& table, int player, Index profile) const;
  // Returns the player's action value, and the mean of the other players' action values.
  std::pair<double, double> GetActionValues(Index profile, int player) const;

  const Game& game_;
  std::vector<std::span<const double>> policies_;
  std::vector<double> discounts_;
  std::vector<Index> strides_;
  std::vector<Index> cycle_;
};

// Returns the numeric value of a finite action: its grid point if there is one, or else its index.
inline double GetActionValue(const Role& role, Index action) {
  return role.grid_values.empty() ? static_cast<double>(action) : role.grid_values[action];
}

}  // namespace hannan
