#include "server/engine/plan/seats.h"

#include "absl/strings/str_join.h"
#include "common/limits.h"
#include "common/status.h"
#include "common/text.h"
#include "server/engine/metrics/requirements.h"

namespace hannan {
namespace {

absl::StatusOr<SeatPlan> ReadSeat(const v1::PlayerSpec& entry,
                                  const v1::FeedbackSpec& match_feedback, bool force_external,
                                  bool force_hosted) {
  SeatPlan seat{.feedback = entry.has_feedback() ? entry.feedback() : match_feedback,
                .has_feedback_override = entry.has_feedback()};
  if (seat.feedback.kind() == v1::FEEDBACK_KIND_UNSPECIFIED) {
    seat.feedback.set_kind(match_feedback.kind());
  }
  const std::array occupant_fields = {entry.has_learner() || entry.hosted(),
                                      !entry.command().empty(), entry.external(), entry.human()};
  if (!force_external && std::ranges::count(occupant_fields, true) > 1) {
    return Invalid(
        "may have only one of `learner` (with `hosted`), `command`, `external` and `human`");
  }
  const bool stateful = entry.has_start() || entry.frozen();
  if (!force_external && stateful &&
      (entry.external() || entry.human() || !entry.command().empty())) {
    return Invalid("`start` and `frozen` are for built-in learners; remove them");
  }
  if (!force_external && entry.protocol() != v1::PROTOCOL_UNSPECIFIED && entry.command().empty()) {
    return Invalid("`protocol` describes a `command`; add the command, or remove `protocol`");
  }
  if (force_external || entry.external() || entry.human()) {
    seat.human = entry.human() && !force_external;
    seat.occupant = Occupant::kExternal;
  } else if (!entry.command().empty()) {
    seat.occupant = Occupant::kCommand;
    seat.command.assign(entry.command().begin(), entry.command().end());
    seat.protocol = entry.protocol();
  } else {
    seat.occupant =
        force_hosted || entry.hosted() || stateful ? Occupant::kHostedLearner : Occupant::kLearner;
    seat.learner = entry.learner();
    if (entry.has_start()) seat.start = entry.start();
    seat.frozen = entry.frozen();
  }
  return seat;
}

// Returns, for each seat, the index of its entry in the spec's `players`.
absl::StatusOr<std::vector<int>> GetEntryIndices(const v1::Spec& spec, const Game& game) {
  std::vector<Index> end_players;
  Index total = 0;
  for (int e = 0; e < spec.players_size(); ++e) {
    const int count = CountEntryPlayers(spec, spec.players(e), game.player_count());
    HANNAN_RETURN_IF_ERROR(PrependField(MakeElementPath("players", e),
                                        CheckRange("count", count, 1, limits::kMaxPlayers)));
    end_players.push_back(total += count);
  }
  if (total != game.player_count()) {
    return PrependField(
        "players", Invalid("describes ", FormatCount(total, game.has_groups() ? "player" : "seat"),
                           ", but the game has ", FormatCount(game.player_count(), "player"),
                           "; give one entry for each, or set `count`"));
  }
  std::vector<int> entries;
  for (const Role& role : game.roles()) {
    entries.push_back(static_cast<int>(std::ranges::upper_bound(end_players, role.players[0]) -
                                       end_players.begin()));
  }
  return entries;
}

// Returns, for each entry of `players`, whether it forms a group and also other seats.
std::vector<bool> FindSplitEntries(const v1::Spec& spec, const Game& game,
                                   const std::vector<int>& entries) {
  std::vector<bool> is_split(spec.players_size());
  for (int seat = 0; seat < game.seat_count(); ++seat) {
    const Role& role = game.role(seat);
    if (role.is_group() &&
        role.member_count() <
            CountEntryPlayers(spec, spec.players(entries[seat]), game.player_count())) {
      is_split[entries[seat]] = true;
    }
  }
  return is_split;
}

absl::Status CheckGroupSettings(const v1::Spec& spec, const v1::PlayerSpec& entry,
                                const SeatPlan& seat) {
  if (entry.group() && !SupportsGroups(spec.game())) {
    return PrependField("group",
                        Invalid("needs a network, population, cournot, congestion or routing game "
                                "without `mixed`, or a mechanism with a `group`; remove it"));
  }
  if (seat.player_count == 1 || !seat.human) return absl::OkStatus();
  return PrependField("group",
                      Invalid("cannot go with `human`, as a person plays one player; remove it"));
}

// A result directory's state files are numbered by seat, which SpecFile worked out from the
// entries.
absl::Status CheckStoredStarts(const v1::Spec& spec, const Game& game, bool has_split_entry) {
  for (int e = 0; e < spec.players_size(); ++e) {
    if (spec.players(e).start().from().empty()) continue;
    const std::string field = MakeElementPath("players", e) + ".start.from";
    if (has_split_entry) {
      return PrependField(
          field,
          Invalid(
              "needs each group to have its own entry in `players`, but one entry covers players "
              "with different actions; divide it, or set `group: false` in both matches"));
    }
    if (spec.players_size() == 1 && !spec.players(e).has_count() && game.seat_count() > 1) {
      return PrependField(field,
                          Invalid("needs the entry's `count`; set it to ", game.player_count()));
    }
  }
  return absl::OkStatus();
}

}  // namespace

DefaultGroups GetDefaultGroups(const SeatOverrides& overrides) {
  if (overrides.no_default_groups) return DefaultGroups::kNone;
  return overrides.open || overrides.all_external || !overrides.external.empty()
             ? DefaultGroups::kWhereNeeded
             : DefaultGroups::kAll;
}

absl::StatusOr<std::vector<SeatPlan>> ReadSeats(const v1::Spec& spec, const Game& game,
                                                const SeatOverrides& overrides) {
  HANNAN_ASSIGN_OR_RETURN(const std::vector<int> entries, GetEntryIndices(spec, game));
  const std::vector<bool> is_split = FindSplitEntries(spec, game, entries);
  HANNAN_RETURN_IF_ERROR(CheckStoredStarts(spec, game, std::ranges::contains(is_split, true)));
  std::vector<bool> external(game.seat_count(), overrides.all_external);
  std::vector<bool> external_entries(spec.players_size());
  for (const int seat : overrides.external) {
    if (seat < 0 || seat >= game.seat_count()) {
      return Invalid(overrides.error_prefix, " ", seat, ": the seats are 0 to ",
                     game.seat_count() - 1,
                     game.has_groups() ? ", as each group has one seat" : "");
    }
    external[seat] = true;
    external_entries[entries[seat]] = is_split[entries[seat]];
  }
  const bool force_hosted = overrides.host_learners || (NeedsPolicies(spec) && !overrides.open);
  std::vector<SeatPlan> seats;
  int max_player = -1;  // Of the earlier seats.
  for (int i = 0; i < game.seat_count(); ++i) {
    const v1::PlayerSpec& entry = spec.players(entries[i]);
    const std::string path = MakeElementPath("players", entries[i]);
    HANNAN_ASSIGN_OR_RETURN(
        SeatPlan seat,
        PrependField(path, ReadSeat(entry, spec.feedback(),
                                    external[i] || external_entries[entries[i]], force_hosted)));
    const std::vector<int>& players = game.role(i).players;
    seat.path = path;
    seat.player_count = static_cast<int>(players.size());
    seat.interleaved = players.front() < max_player;
    max_player = std::max(max_player, players.back());
    HANNAN_RETURN_IF_ERROR(PrependField(path, CheckGroupSettings(spec, entry, seat)));
    if (seat.feedback.reveal_actions() && game.has_groups() && game.matched_game() == nullptr) {
      return PrependField(path, Invalid("has `reveal_actions`, which needs a seat for each player; "
                                        "remove it, or every `group: true`"));
    }
    if (seat.human && (spec.replicas() > 1 || spec.rounds() > limits::kMaxHumanRounds)) {
      return PrependField(path + ".human", Invalid("needs `replicas: 1`, and at most ",
                                                   FormatCount(limits::kMaxHumanRounds, "round")));
    }
    seats.push_back(std::move(seat));
  }
  return seats;
}

bool NeedsPolicies(const v1::Spec& spec) {
  return spec.stop().stable_for() > 0 || std::ranges::any_of(spec.metrics(), [](int group) {
           return GetRequirements(static_cast<v1::MetricGroup>(group)).policies;
         });
}

bool HasUnusedFeedback(const v1::Spec& spec) {
  v1::FeedbackSpec settings = spec.feedback();
  settings.clear_kind();
  if (settings.noise().has_none()) settings.clear_noise();
  return settings.ByteSizeLong() > 0 &&
         std::ranges::all_of(spec.players(), &v1::PlayerSpec::has_feedback);
}

absl::Status ContextNotReadError(int seat, const ContextForm& context) {
  return absl::UnimplementedError(
      absl::StrCat("seat ", seat, " is told its ", absl::StrJoin(context.names, " and "),
                   " before it acts, but this agent does not read contexts. In Python, "
                   "define `see`; elsewhere, read the context and set `reads_context`"));
}

void WriteSeats(const std::vector<SeatPlan>& seats, v1::Spec& spec) {
  spec.clear_players();
  std::optional<std::string> previous_bytes;
  Index player_count = 0;
  for (const SeatPlan& seat : seats) {
    player_count += seat.player_count;
    v1::PlayerSpec entry;
    if (seat.built_in()) *entry.mutable_learner() = seat.learner;
    entry.mutable_command()->Assign(seat.command.begin(), seat.command.end());
    if (!seat.command.empty()) entry.set_protocol(seat.protocol);
    if (seat.has_feedback_override) *entry.mutable_feedback() = seat.feedback;
    if (seat.start) *entry.mutable_start() = *seat.start;
    entry.set_frozen(seat.frozen);
    entry.set_hosted(seat.hosted());
    entry.set_external(seat.occupant == Occupant::kExternal && !seat.human);
    entry.set_human(seat.human);
    if (seat.player_count > 1) {
      entry.set_count(seat.player_count);
      entry.set_group(true);
    }
    const std::string bytes = entry.SerializeAsString();
    const bool repeats_single_seat = std::exchange(previous_bytes, bytes) == bytes &&
                                     !entry.group() && !spec.players().rbegin()->group();
    if (seat.interleaved || repeats_single_seat) {
      v1::PlayerSpec& previous_entry = *spec.mutable_players()->rbegin();
      previous_entry.set_count(std::max(previous_entry.count(), 1) + seat.player_count);
    } else {
      *spec.add_players() = std::move(entry);
    }
  }
  // The written spec must give the same seats without any override.
  const Seating seating(spec, DefaultGroups::kAll);
  for (v1::PlayerSpec& entry : *spec.mutable_players()) {
    if (!entry.has_group() && entry.count() > 1 && seating.FormsGroups(entry, player_count)) {
      entry.set_group(false);
    }
  }
}

}  // namespace hannan
