#include "server/engine/match/mechanism_wire.h"

#include <cmath>

#include "common/limits.h"
#include "common/text.h"
#include "common/wire.h"

namespace hannan {
namespace {

absl::Status CheckValues(const char* field, const Batch& values) {
  for (Index i = 0; i < values.size(); ++i) {
    if (std::abs(values[i]) <= limits::kMaxMagnitude) continue;
    return Invalid("replica ", i % values.replicas(), ": the ", field, " ",
                   CheckFinite("", values[i]).message());
  }
  return absl::OkStatus();
}

// Whether the mechanism supplied an outcome's optional gain or regret.
bool IsPresent(const Batch& values) { return values.size() > 0 && !std::isnan(values[0]); }

absl::Status ReadOptional(const char* field, const google::protobuf::RepeatedField<double>& values,
                          Batch& out) {
  out.Fill(NAN);
  return values.empty() || out.size() == 0 ? absl::OkStatus() : FromWire(field, values, out);
}

absl::Status ReadOutcome(const v1::Payoffs::Player& message, bool vectors, Outcome& out) {
  HANNAN_RETURN_IF_ERROR(FromWire("payoff", message.payoff(), out.payoff));
  if (vectors) HANNAN_RETURN_IF_ERROR(FromWire("vector", message.vector(), out.vector));
  HANNAN_RETURN_IF_ERROR(ReadOptional("gain", message.gain(), out.gain));
  return ReadOptional("regret", message.regret(), out.regret);
}

absl::Status CheckOutcome(const Outcome& out, bool vectors, const Actions& played) {
  HANNAN_RETURN_IF_ERROR(CheckValues("payoff", out.payoff));
  if (IsPresent(out.gain)) HANNAN_RETURN_IF_ERROR(CheckValues("gain", out.gain));
  if (IsPresent(out.regret)) HANNAN_RETURN_IF_ERROR(CheckValues("regret", out.regret));
  if (!vectors) return absl::OkStatus();
  HANNAN_RETURN_IF_ERROR(CheckValues("vector", out.vector));
  for (Index r = 0; r < played.indices.size(); ++r) {
    if (out.vector(played.indices[r], r) == out.payoff[r]) continue;
    double max_magnitude = 0;
    for (Index k = 0; k < out.vector.rows(); ++k) {
      max_magnitude = std::max(max_magnitude, std::abs(out.vector(k, r)));
    }
    const double entry = out.vector(played.indices[r], r);
    if (std::abs(entry - out.payoff[r]) <= 1e-6 * max_magnitude) continue;
    return Invalid("replica ", r, ": the payoff is ", FormatDouble(out.payoff[r]),
                   ", but the vector has ", FormatDouble(entry), " for the action played");
  }
  return absl::OkStatus();
}

absl::Status SetContextLevels(const ContextForm& form, Context& context) {
  HANNAN_RETURN_IF_ERROR(CheckValues("context", context.values));
  for (Index r = 0; r < context.indices.size(); ++r) {
    const auto matches = [&](Index level) {
      for (Index k = 0; k < form.size(); ++k) {
        if (form.levels[level * form.size() + k] != context.values(k, r)) return false;
      }
      return true;
    };
    std::int32_t& level = context.indices[r] = 0;
    while (level < form.count() && !matches(level)) ++level;
    if (level == form.count()) {
      return Invalid("replica ", r, ": the context, which starts with ",
                     FormatDouble(context.values(0, r)), ", is not one of its levels");
    }
  }
  return absl::OkStatus();
}

}  // namespace

v1::Setup MakeWireSetup(const Plan& plan) {
  v1::Setup setup;
  for (const Role& role : plan.game().roles()) {
    ToWire(role.actions, *setup.add_actions());
    if (plan.game().has_contexts()) ToWire(role.context, *setup.add_contexts());
    if (plan.game().has_groups()) setup.add_group_sizes(static_cast<int>(role.member_count()));
  }
  setup.set_vectors(plan.requests_vectors());
  setup.set_gains(plan.game().capabilities().searched_gains);
  setup.set_regret(plan.game().capabilities().searched_regret);
  setup.mutable_recorded_rounds()->Assign(plan.recorded_rounds().begin(),
                                          plan.recorded_rounds().end());
  setup.set_rounds(plan.rounds());
  setup.set_replicas(plan.spec().replicas());
  setup.set_key(plan.game_key());
  return setup;
}

void WriteQuery(const RoundDriver& driver, v1::Query& out) {
  out.Clear();
  if (driver.awaited() != Awaited::kOutcomes) return;
  out.set_round(driver.rounds_played() + 1);
  out.set_may_end(driver.MayEndEarly());
  for (const Actions& actions : driver.next_inputs().actions) {
    ToWireWithoutReport(out.round(), actions, *out.add_actions());
  }
  for (const Context& context : driver.round().next_contexts) {
    ToWire(context, *out.add_contexts());
  }
}

absl::Status ReadPayoffs(const v1::Payoffs& payoffs, RoundDriver& driver) {
  const Plan& plan = driver.plan();
  if (payoffs.players_size() != plan.seat_count()) {
    return Invalid("expected payoffs for ", FormatCount(plan.seat_count(), "player"), ", got ",
                   payoffs.players_size());
  }
  RoundOutputs& outputs = driver.mechanism_outputs();
  for (int i = 0; i < plan.seat_count(); ++i) {
    const v1::Payoffs::Player& message = payoffs.players(i);
    absl::Status status;
    if (driver.awaited() == Awaited::kOutcomes) {
      status = ReadOutcome(message, plan.requests_vectors(), outputs.outcomes[i]);
    }
    if (plan.game().has_contexts()) {
      status.Update(
          FromWire("next_context", message.next_context(), outputs.next_contexts[i].values));
    }
    if (!status.ok()) return Invalid("player ", i, ", ", status.message());
  }
  return ValidateMechanismOutputs(driver);
}

absl::Status ValidateMechanismOutputs(RoundDriver& driver) {
  const Plan& plan = driver.plan();
  RoundOutputs& outputs = driver.mechanism_outputs();
  for (int i = 0; i < plan.seat_count(); ++i) {
    absl::Status status;
    if (driver.awaited() == Awaited::kOutcomes) {
      status = CheckOutcome(outputs.outcomes[i], plan.requests_vectors(),
                            driver.next_inputs().actions[i]);
    }
    if (plan.game().has_contexts()) {
      status.Update(SetContextLevels(plan.game().role(i).context, outputs.next_contexts[i]));
    }
    if (!status.ok()) return Invalid("player ", i, ", ", status.message());
  }
  return absl::OkStatus();
}

void WritePayoffs(const RoundDriver& driver, v1::Payoffs& out) {
  out.Clear();
  const RoundOutputs& outputs = driver.mechanism_outputs();
  for (std::size_t i = 0; i < outputs.outcomes.size(); ++i) {
    v1::Payoffs::Player& player = *out.add_players();
    if (!outputs.next_contexts.empty()) {
      ToWire(outputs.next_contexts[i].values, *player.mutable_next_context());
    }
    if (driver.awaited() != Awaited::kOutcomes) continue;
    const Outcome& outcome = outputs.outcomes[i];
    ToWire(outcome.payoff, *player.mutable_payoff());
    if (driver.plan().requests_vectors()) ToWire(outcome.vector, *player.mutable_vector());
    if (IsPresent(outcome.gain)) ToWire(outcome.gain, *player.mutable_gain());
    if (IsPresent(outcome.regret)) ToWire(outcome.regret, *player.mutable_regret());
  }
}

}  // namespace hannan
