#include "server/engine/match/trace.h"

#include <cmath>

#include "common/kernels/kernels.h"
#include "common/status.h"
#include "common/text.h"
#include "server/engine/base/resource_limits.h"
#include "server/engine/plan/sizes.h"

namespace hannan {

Trace::Trace(const Plan& plan) : plan_(plan) {
  const auto add = [&](v1::Traced quantity, int player, Index component_count, bool has_indices) {
    if (plan.traces(quantity)) {
      tracks_.push_back(
          {quantity, player, component_count, has_indices, plan.member_count(player)});
    }
  };
  for (int i = 0; i < plan.seat_count(); ++i) {
    const Role& role = plan.game().role(i);
    add(v1::TRACED_ACTION, i, role.actions.finite() ? 0 : role.actions.size, role.actions.finite());
    add(v1::TRACED_PAYOFF, i, 0, false);
    add(v1::TRACED_STRATEGY, i, role.actions.size, false);
    if (!role.context.empty()) add(v1::TRACED_CONTEXT, i, role.context.size(), false);
  }
  add(v1::TRACED_STATE, 0, 0, true);
}

absl::Status Trace::Grow(int round_count) {
  const auto capacity = static_cast<int>(std::min<Index>(
      std::max<Index>({round_count, 2 * Index{round_capacity_}, GetInitialTraceRounds(plan_)}),
      plan_.rounds()));
  const auto count_cells = [&](const Track& track) {
    return capacity * plan_.lane_count(track.player) * std::max<Index>(track.component_count, 1);
  };
  double bytes = 0;
  for (const Track& track : tracks_) bytes += 8.0 * static_cast<double>(count_cells(track));
  HANNAN_RETURN_IF_ERROR(CheckAllocation(bytes, "a `trace` of " + FormatCount(capacity, "round"),
                                         "trace less, or play fewer rounds or replicas"));
  for (Track& track : tracks_) {
    if (track.is_integer()) {
      track.indices.resize(count_cells(track), -1);
    } else {
      track.values.resize(count_cells(track), NAN);
    }
  }
  round_capacity_ = capacity;
  return absl::OkStatus();
}

void Trace::OnRoundPlayed(const RoundDriver& driver) {
  const Round& round = driver.round();
  const Index first = (round.number - 1) * plan_.replicas().count + driver.replicas().first;
  for (Track& track : tracks_) {
    const Actions& actions = round.actions[track.player];
    const auto store = [&, first](const auto& batch, auto& cells) {
      const Index n = round.replica_count();
      for (Index r = 0; r < n; ++r) {
        if (!driver.IsInLastRound(r)) continue;
        auto* out = &cells[(first + r) * track.member_count * batch.rows()];
        for (Index lane = r; lane < batch.replicas(); lane += n) {
          for (Index k = 0; k < batch.rows(); ++k) *out++ = batch(k, lane);
        }
      }
    };
    if (track.is_integer()) {
      store(track.quantity == v1::TRACED_STATE ? round.state : actions.indices, track.indices);
    } else if (track.quantity == v1::TRACED_CONTEXT) {
      store(round.contexts[track.player].values, track.values);
    } else if (track.quantity != v1::TRACED_STRATEGY) {
      store(track.quantity == v1::TRACED_ACTION ? actions.points
                                                : round.outcomes[track.player].payoff,
            track.values);
    } else if (actions.reported) {
      Batch strategy = actions.report;
      if (plan_.game().role(track.player).actions.uses_probabilities()) Exp(strategy, strategy);
      store(strategy, track.values);
    }
  }
}

}  // namespace hannan
