#include "server/engine/plan/wire_seat.h"

#include "common/limits.h"
#include "common/wire.h"
#include "server/engine/plan/game_description.h"

namespace hannan {
namespace {

void WriteLabels(const Plan& plan, int player, v1::Seat& seat) {
  const std::vector<std::string>& labels = plan.game().role(player).labels;
  seat.mutable_labels()->Assign(labels.begin(), labels.end());
  if (seat.revealed().empty()) return;
  const std::vector<Role>& roles = plan.game().GetRevealedGame().roles();
  std::size_t label_count = 0;
  for (const Role& role : roles) label_count += role.labels.size();
  if (label_count == 0 || label_count > limits::kMaxRevealedValues) return;
  for (const Role& role : roles) {
    seat.add_revealed_labels()->mutable_labels()->Assign(role.labels.begin(), role.labels.end());
  }
}

void WritePayoffTable(const Table& table, v1::RevealedGame& game) {
  for (const Role& role : table.roles()) {
    v1::RevealedGame::Player& revealed = *game.add_players();
    revealed.set_name(role.name);
    revealed.mutable_labels()->Assign(role.labels.begin(), role.labels.end());
  }
  for (Index n = 0; n < table.profile_count(); ++n) {
    const Index profile = GetRowMajorProfile(table, n);
    for (int i = 0; i < table.player_count(); ++i) {
      game.mutable_players(i)->add_payoffs(table.payoff(i, profile));
    }
  }
}

absl::StatusOr<GameDescription> DescribePlannedGame(const Plan& plan, int player) {
  return DescribeGame(plan.spec().game(), plan.game(), plan.source().files, player);
}

}  // namespace

v1::Seat MakeWireSeat(const Plan& plan, int player) {
  v1::Seat seat;
  ToWire(plan.MakeSeat(player, plan.replicas()), seat);
  if (!plan.seat(player).built_in()) seat.clear_member_keys();
  if (plan.HasActionErrors(player)) seat.set_action_error(plan.spec().action_error());
  const bool reveals_game = plan.seat(player).feedback.reveal_game();
  seat.set_instructions(plan.spec().instructions());
  // A person's page names actions. The summary has the labels of seats, but not of a match's roles.
  if (reveals_game || !seat.instructions().empty() || plan.seat(player).human) {
    WriteLabels(plan, player, seat);
  }
  if (!reveals_game) return seat;
  GameDescription description = DescribePlannedGame(plan, player).value();
  seat.set_rules(std::move(description.rules));
  seat.set_parameters_json(std::move(description.parameters_json));
  if (const auto table = GetRevealableTable(plan.game().GetRevealedGame())) {
    WritePayoffTable(*table, *seat.mutable_game());
  }
  return seat;
}

absl::Status CheckRevealable(const Plan& plan) {
  if (const std::size_t size = plan.spec().instructions().size();
      size > limits::kMaxInstructionBytes) {
    return PrependField("instructions", Invalid("has ", size, " bytes, but may have at most ",
                                                limits::kMaxInstructionBytes));
  }
  for (int i = 0; i < plan.seat_count(); ++i) {
    const SeatPlan& seat = plan.seat(i);
    if (!seat.feedback.reveal_game()) continue;
    // The descriptions of all seats have the same contents, so one check covers them.
    const auto description = DescribePlannedGame(plan, i);
    absl::Status status = description.status();
    if (status.ok() &&
        description->rules.size() + description->parameters_json.size() > limits::kMaxRulesBytes) {
      status = Invalid("the rules of this game take more than ", limits::kMaxRulesBytes,
                       " bytes; describe it in `instructions` instead");
    }
    return PrependField(
        (seat.has_feedback_override ? seat.path + "." : "") + "feedback.reveal_game", status);
  }
  return absl::OkStatus();
}

}  // namespace hannan
