#include "server/service/session/deadline_policy.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"

namespace hannan {

double DeadlinePolicy::GetTimeoutSeconds(WaitKind kind) const {
  const bool has_human_seat = std::ranges::any_of(spec_.players(), &v1::PlayerSpec::human);
  const double default_grace_seconds = has_human_seat ? 24 * 3600 : 60;
  const double grace_seconds =
      deadlines().has_grace_seconds() ? deadlines().grace_seconds() : default_grace_seconds;
  if (kind == WaitKind::kPayoffs) {
    const v1::Mechanism& mechanism = spec_.game().mechanism();
    return mechanism.has_timeout_seconds() ? mechanism.timeout_seconds() : 30;
  }
  if (kind == WaitKind::kSeats) {
    if (deadlines().has_join_seconds()) return deadlines().join_seconds();
    return managed_agents_ ? grace_seconds : HUGE_VAL;
  }
  if (!substitutes()) return grace_seconds;
  if (deadlines().has_round_seconds()) return deadlines().round_seconds();
  return has_human_seat ? 60 : 1;
}

std::optional<std::string> DeadlinePolicy::GetForfeitReason(int missed_round_count,
                                                            double total_wait_seconds) const {
  if (deadlines().has_match_seconds() && total_wait_seconds > deadlines().match_seconds()) {
    return absl::StrCat("by taking more than ", deadlines().match_seconds(), " s in all");
  }
  if (deadlines().forfeit_after() > 0 && missed_round_count >= deadlines().forfeit_after()) {
    return absl::StrCat("by missing ", deadlines().forfeit_after(), " deadlines");
  }
  return std::nullopt;
}

}  // namespace hannan
