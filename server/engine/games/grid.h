#pragma once

#include "absl/strings/str_format.h"
#include "common/limits.h"
#include "common/status.h"
#include "server/engine/model/tabulation.h"

namespace hannan {

// Returns a role, without a name, whose actions are evenly spaced prices or bids.
inline absl::StatusOr<Role> MakeGridRole(double lower, double upper, int count, int player_count) {
  if (!(upper > lower)) {
    return PrependField("upper", Invalid("must exceed `lower`, which is ", lower));
  }
  HANNAN_RETURN_IF_ERROR(CheckRange(
      "count", count, 2, std::min(limits::kMaxActions, 10 * limits::kMaxActions / player_count)));
  Role role{.actions = ActionSet::Finite(count)};
  for (int k = 0; k < count; ++k) {
    role.grid_values.push_back(lower + (upper - lower) * k / (count - 1));
    role.labels.push_back(absl::StrFormat("%.6g", role.grid_values.back()));
  }
  return role;
}

// Returns `player_count` copies of `role`, named "NOUN 0", "NOUN 1", ...
inline std::vector<Role> MakeNumberedRoles(const char* noun, const Role& role, int player_count) {
  std::vector<Role> roles(player_count, role);
  for (int i = 0; i < player_count; ++i) roles[i].name = absl::StrCat(noun, " ", i);
  return roles;
}

}  // namespace hannan
