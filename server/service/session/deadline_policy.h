#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "hannan/v1/spec.pb.h"

namespace hannan {

// Interprets a spec's `deadlines` and applies their defaults. It has no clock and no mutable state.
class DeadlinePolicy {
 public:
  enum class WaitKind : std::uint8_t { kSeats, kActions, kPayoffs };

  // `managed_agents` means that the agents were started for this match, so joining has a timeout.
  // `spec` must outlive the policy.
  DeadlinePolicy(const v1::Spec& spec, bool managed_agents)
      : spec_(spec), managed_agents_(managed_agents) {}

  // Whether the server acts for a seat that misses a deadline, instead of stopping the match.
  bool substitutes() const { return deadlines().on_fault() > v1::Deadlines::POLICY_WAIT; }
  // Whether the match stops when an agent leaves or is rejected.
  bool needs_every_agent() const { return managed_agents_ && !substitutes(); }

  // Returns infinity if there is no timeout.
  double GetTimeoutSeconds(WaitKind kind) const;

  // Returns why a seat with these totals forfeits, or nullopt if it does not.
  std::optional<std::string> GetForfeitReason(int missed_round_count,
                                              double total_wait_seconds) const;

 private:
  const v1::Deadlines& deadlines() const { return spec_.deadlines(); }

  const v1::Spec& spec_;
  bool managed_agents_;
};

}  // namespace hannan
