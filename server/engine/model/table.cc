#include "server/engine/model/table.h"

#include "common/kernels/kernels.h"
#include "common/limits.h"
#include "common/status.h"
#include "common/text.h"
#include "server/engine/base/resource_limits.h"

namespace hannan {

absl::StatusOr<Index> Table::CountProfiles(std::span<const Index> action_counts) {
  const Index player_count = std::ssize(action_counts);
  if (player_count < 1 || player_count > limits::kMaxSeats) {
    return Invalid("a game needs 1 to ", FormatCount(limits::kMaxSeats, "player"), ", not ",
                   player_count);
  }
  Index profile_count = 1;
  for (const Index count : action_counts) {
    if (count < 1 || count > limits::kMaxActions) {
      return Invalid("a player needs 1 to ", FormatCount(limits::kMaxActions, "action"), ", not ",
                     count);
    }
    profile_count *= count;
    if (profile_count * player_count > limits::kMaxTablePayoffs) {
      return Invalid("the table would exceed the limit of ",
                     FormatCount(limits::kMaxTablePayoffs, "payoff"),
                     "; use fewer players or actions");
    }
  }
  HANNAN_RETURN_IF_ERROR(CheckAllocation(8.0 * static_cast<double>(profile_count * player_count),
                                         "the payoff table", "use fewer players or actions"));
  return profile_count;
}

std::vector<int> Table::GetPlayersWithChoice() const {
  std::vector<int> indices;
  for (int i = 0; i < player_count(); ++i) {
    if (action_count(i) > 1) indices.push_back(i);
  }
  return indices;
}

Table::Table(const std::string& title, std::vector<Role> roles)
    : title_(SanitizeText(title, 1000)), roles_(std::move(roles)), strides_{1} {
  for (int i = 0; i < player_count(); ++i) {
    Role& role = roles_[i];
    role.name = role.name.empty() ? absl::StrCat("Player ", i) : SanitizeText(role.name, 200);
    role.labels.resize(role.actions.size);
    for (Index k = 0; k < role.actions.size; ++k) {
      role.labels[k] = role.labels[k].empty() ? absl::StrCat(k) : SanitizeText(role.labels[k], 200);
    }
    strides_.push_back(strides_.back() * role.actions.size);
  }
  for (int i = 0; i < player_count(); ++i) payoffs_.emplace_back(profile_count() + kRowPadding);
}

}  // namespace hannan
