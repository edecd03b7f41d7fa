#include "server/engine/plan/sizes.h"

#include "common/limits.h"
#include "common/text.h"
#include "server/engine/base/resource_limits.h"
#include "server/engine/feedback/delay_queue.h"

namespace hannan {
namespace {

constexpr Index kEnvelopeBytes = 4096;  // The maximum size of a message without its arrays.

// Returns the maximum number of values per replica in one message, in either direction.
Index GetMaxMessageValues(const Plan& plan) {
  const Game& game = plan.game();
  Index profile_values = 0;
  for (const Role& role : game.GetRevealedGame().roles()) {
    profile_values += 2 + (role.actions.finite() ? 1 : role.actions.size);
  }
  Index max_values = 1;
  for (const int i : plan.remote_seats()) {
    const Seat seat = plan.DescribeSeat(i);
    const Index action = seat.actions.finite() ? 1 : seat.actions.size;
    const Index report = plan.ever_reports() ? seat.actions.size : 0;
    const Index contexts = seat.context.empty() ? 0 : 2 * (seat.context.size() + 1);
    const Index feedback = seat.feedback_rows() + (seat.max_delay ? 1 : 0) + contexts +
                           (seat.revealed.empty() ? 0 : profile_values);
    // A recap, or an action.
    max_values = std::max(max_values, plan.member_count(i) * (action + std::max(feedback, report)));
  }
  Index mechanism_values = 0;
  for (int i = 0; plan.has_mechanism() && i < plan.seat_count(); ++i) {
    mechanism_values +=
        plan.member_count(i) * (5 + game.role(i).context.size() + game.role(i).actions.size);
  }
  return std::max(max_values, mechanism_values);
}

}  // namespace

// About 200 bytes for each action and replica cover the referee's arrays, four rounds of variates,
// a learner's state and the messages in flight.
double EstimateSeatBytesPerReplica(const Game& game, const std::vector<SeatPlan>& seats) {
  double bytes = 0;
  for (int i = 0; i < game.seat_count(); ++i) {
    const double bytes_per_value = 200.0 + 20.0 * GetMaxDelay(seats[i].feedback).value_or(0);
    bytes += bytes_per_value * seats[i].player_count *
             static_cast<double>(game.role(i).actions.size + game.role(i).context.size() + 1);
  }
  return bytes;
}

absl::Status CheckContextSizes(const Plan& plan) {
  for (int i = 0; i < plan.seat_count(); ++i) {
    const Role& role = plan.game().role(i);
    if (role.context.count() * role.actions.size <= 10L * limits::kMaxActions) continue;
    return PrependField("game", Invalid("player ", i, " has more than ",
                                        FormatCount(10L * limits::kMaxActions, "pair"),
                                        " of context and action; use fewer"));
  }
  return absl::OkStatus();
}

double CountTableBytes(const Game& game) {
  double bytes = game.table() ? game.table()->bytes() : 0;
  for (const Game* state : game.states()) bytes += CountTableBytes(*state);
  return bytes;
}

int GetInitialTraceRounds(const Plan& plan) {
  return plan.stable_for() > 0 || plan.spec().stop().chance() > 0 ? 1 : plan.rounds();
}

double GetTraceBytesPerReplica(const Plan& plan) {
  Index values = 0;
  for (const Role& role : plan.game().roles()) {
    const auto add = [&](v1::Traced quantity, Index count) {
      if (plan.traces(quantity)) values += role.member_count() * count;
    };
    add(v1::TRACED_ACTION, role.actions.finite() ? 1 : role.actions.size);
    add(v1::TRACED_PAYOFF, 1);
    add(v1::TRACED_STRATEGY, role.actions.size);
    add(v1::TRACED_CONTEXT, role.context.size());
  }
  if (plan.traces(v1::TRACED_STATE)) values += 1;
  return 8.0 * GetInitialTraceRounds(plan) * static_cast<double>(values);
}

absl::Status CheckTrace(const Plan& plan) {
  if (plan.traces(v1::TRACED_CONTEXT) && !plan.game().has_contexts()) {
    return PrependField("trace", Invalid("the game has no `context`"));
  }
  if (plan.traces(v1::TRACED_STATE) && plan.game().states().empty()) {
    return PrependField("trace", Invalid("the game has no `state`"));
  }
  const double bytes = GetTraceBytesPerReplica(plan) * plan.spec().replicas();
  const double available_bytes = GetAvailableMemoryBytes() - plan.EstimateMemoryBytes();
  if (bytes <= available_bytes) return absl::OkStatus();
  return PrependField("trace", Invalid("would take ", FormatBytes(bytes),
                                       " of memory and there are ", FormatBytes(available_bytes),
                                       "; trace less, or play fewer rounds or replicas"));
}

absl::Status CheckMemory(double fixed_bytes, double bytes_per_replica, Index replicas) {
  const auto max_replicas = static_cast<long long>(
      std::max(GetAvailableMemoryBytes() - fixed_bytes, 0.0) / bytes_per_replica);
  if (replicas <= max_replicas) return absl::OkStatus();
  if (max_replicas == 0) {
    return PrependField(
        "game", Invalid("one replica needs about ", FormatBytes(fixed_bytes + bytes_per_replica),
                        " of memory and there are ", FormatBytes(GetAvailableMemoryBytes()),
                        "; use fewer players or actions"));
  }
  return PrependField(
      "replicas",
      Invalid("the match needs about ",
              FormatBytes(fixed_bytes + bytes_per_replica * static_cast<double>(replicas)),
              " of memory and there are ", FormatBytes(GetAvailableMemoryBytes()), "; use at most ",
              FormatCount(max_replicas, "replica")));
}

absl::Status CheckMessageSizes(const Plan& plan) {
  constexpr int kMaxReportRounds = limits::kMaxMessageBytes / 8;  // A Seat lists their rounds.
  if (!plan.remote_seats().empty() && plan.always_reports() && plan.rounds() > kMaxReportRounds) {
    return plan.source().origins.AnnotateError(
        PrependField("trace", Invalid("over a network, strategies are traced for ",
                                      FormatCount(kMaxReportRounds, "round"), " at most")));
  }
  const Index max_replicas =
      (limits::kMaxMessageBytes - kEnvelopeBytes) / (8 * GetMaxMessageValues(plan));
  if (!plan.networked() || plan.replicas().count <= max_replicas) return absl::OkStatus();
  if (max_replicas == 0) {
    return plan.source().origins.AnnotateError(
        PrependField("players", Invalid("a message would exceed the limit of 64 MiB; divide the "
                                        "group among more entries, or use `hannan simulate`")));
  }
  return plan.source().origins.AnnotateError(PrependField(
      "replicas", Invalid("a message would exceed the limit of 64 MiB; use at most ",
                          FormatCount(max_replicas, "replica"), ", or `hannan simulate`")));
}

int GetMaxMessageBytes(const Plan& plan) {
  const Index max_bytes = 8 * GetMaxMessageValues(plan) * plan.replicas().count + kEnvelopeBytes;
  // With 4 MiB extra, a moderately oversized message gets a descriptive error, not gRPC's.
  return static_cast<int>(std::min<Index>(max_bytes, limits::kMaxMessageBytes) + (4 << 20));
}

}  // namespace hannan
