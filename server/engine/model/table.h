#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/engine/model/game.h"

namespace hannan {

// The payoff table of a finite game. In profile indices, player 0's action varies fastest.
class Table {
 public:
  // Returns the number of profiles, or an error if the table would exceed a limit or the memory.
  static absl::StatusOr<Index> CountProfiles(std::span<const Index> action_counts);

  // Sets all payoffs to 0. CountProfiles must have accepted the sizes. Players without a name and
  // actions without a label get their index.
  Table(const std::string& title, std::vector<Role> roles);

  const std::string& title() const { return title_; }
  const std::vector<Role>& roles() const { return roles_; }
  int player_count() const { return static_cast<int>(roles_.size()); }
  Index action_count(int player) const { return roles_[player].actions.size; }
  Index profile_count() const { return strides_.back(); }
  double bytes() const { return 8.0 * static_cast<double>(profile_count() * player_count()); }
  // Whether some payoffs were given with their actions in another order, and aligned by label.
  bool realigned() const { return realigned_; }
  void MarkRealigned() { realigned_ = true; }

  // Returns the players with more than one action. No other player affects a lookup.
  std::vector<int> GetPlayersWithChoice() const;

  // The change in the profile index when the player's action increases by one.
  Index stride(int player) const { return strides_[player]; }
  Index GetAction(Index profile, int player) const {
    return profile / stride(player) % action_count(player);
  }

  double& payoff(int player, Index profile) {
    return payoffs_[player][GetPayoffIndex(player, profile)];
  }
  double payoff(int player, Index profile) const {
    return payoffs_[player][GetPayoffIndex(player, profile)];
  }

  // The player's payoffs as rows of action_count(player), one for each profile of the others, with
  // the lowest player varying fastest. A kernel may read kRowPadding values past the end.
  std::span<const double> rows(int player) const {
    return std::span(payoffs_[player]).first(profile_count());
  }
  // Returns the change in the index into rows(player) when `other`'s action increases by one.
  Index GetRowStride(int player, int other) const {
    return other < player ? stride(other) * action_count(player) : stride(other);
  }

 private:
  Index GetPayoffIndex(int player, Index profile) const {
    const Index remainder = profile % strides_[player + 1];
    return profile - remainder + remainder % stride(player) * action_count(player) +
           remainder / stride(player);
  }

  std::string title_;
  std::vector<Role> roles_;
  bool realigned_ = false;
  std::vector<Index> strides_;
  std::vector<std::vector<double>> payoffs_;
};

}  // namespace hannan
