#include "server/engine/games/seating.h"

#include <map>

#include "absl/strings/ascii.h"
#include "common/limits.h"
#include "common/status.h"
#include "common/text.h"
#include "server/engine/formats/spec_version.h"

namespace hannan {
namespace {

// A Cournot, congestion or routing game with more players than this forms groups by default.
constexpr int kMaxUngroupedPlayers = 50;

bool RevealsActions(const v1::Spec& spec) {
  return spec.feedback().reveal_actions() ||
         std::ranges::any_of(spec.players(), [](const v1::PlayerSpec& entry) {
           return entry.feedback().reveal_actions();
         });
}

Role MakeSeatRole(const Seating::Players& all, std::vector<int> players) {
  Role role = all.make_role(players.front());
  const Index count = std::ssize(players);
  if (count > 1) {
    role.name = players.back() - players.front() == count - 1
                    ? absl::StrCat(all.noun, "s ", players.front(), " to ", players.back())
                    : FormatCount(count, absl::AsciiStrToLower(all.noun));
  } else if (role.name.empty()) {
    role.name = absl::StrCat(all.noun, " ", players.front());
  }
  role.players = std::move(players);
  return role;
}

}  // namespace

bool SupportsGroups(const v1::Game& game) {
  return !game.mixed() &&
         (game.has_network() || game.has_population() || game.has_cournot() ||
          game.has_congestion() || game.has_routing() ||
          std::ranges::any_of(game.mechanism().players(), &v1::Mechanism::Player::group));
}

int CountEntryPlayers(const v1::Spec& spec, const v1::PlayerSpec& entry, int player_count) {
  if (entry.has_count()) return entry.count();
  const bool covers_all =
      spec.players_size() == 1 && (spec.game().has_network() || spec.game().has_population());
  return covers_all ? player_count : 1;
}

Seating::Seating(const v1::Spec& spec, DefaultGroups defaults)
    : spec_(SupportsGroups(spec.game()) ? &spec : nullptr),
      // Outside a population, revealed actions have an entry for each player.
      defaults_(RevealsActions(spec) && !spec.game().has_population() ? DefaultGroups::kNone
                                                                      : defaults) {}

bool Seating::FormsGroups(const v1::PlayerSpec& entry, Index player_count) const {
  if (spec_ == nullptr) return false;
  if (entry.has_group()) return entry.group();
  const bool is_built_in = entry.command().empty() && !entry.external() && !entry.human();
  if (!is_built_in || defaults_ == DefaultGroups::kNone) return false;
  const v1::Game& game = spec_->game();
  if (game.has_network() || game.has_population() || game.has_mechanism()) return true;
  const FormatOptions format{spec_->version() == 0 ? kSpecVersion : spec_->version()};
  const bool groups_early = format.groups_large_games && defaults_ == DefaultGroups::kAll;
  return player_count > (groups_early ? kMaxUngroupedPlayers : limits::kMaxSeats);
}

// ReadSeats reports entries that do not cover the players, so they are ignored here.
std::vector<Seating::Entry> Seating::ListEntries(int player_count) const {
  std::vector<Entry> entries;
  Index total = 0;
  for (int e = 0; spec_ != nullptr && e < spec_->players_size(); ++e) {
    const v1::PlayerSpec& entry = spec_->players(e);
    entries.push_back(
        {CountEntryPlayers(*spec_, entry, player_count), FormsGroups(entry, player_count)});
    total += entries.back().count > 0 ? entries.back().count : Index{player_count} + 1;
  }
  if (total == player_count) return entries;
  return {{player_count, FormsGroups(v1::PlayerSpec(), player_count)}};
}

absl::StatusOr<std::vector<Role>> Seating::Assign(const Players& players) const {
  std::vector<std::vector<int>> seats;
  int player = 0;
  for (const Entry& entry : ListEntries(players.count)) {
    std::map<int, std::size_t> class_seats;
    for (const int end = player + entry.count; player < end; ++player) {
      const int player_class = entry.forms_groups ? players.get_class(player) : -1;
      const std::size_t seat =
          player_class < 0 ? seats.size()
                           : class_seats.try_emplace(player_class, seats.size()).first->second;
      if (seat == limits::kMaxSeats) {
        return Invalid("its ", FormatCount(players.count, "player"), " would need more than ",
                       FormatCount(limits::kMaxSeats, "seat"),
                       "; use fewer players, or let those with the same actions share a seat with "
                       "`group: true` in `players`");
      }
      if (seat == seats.size()) seats.emplace_back();
      seats[seat].push_back(player);
    }
  }
  std::vector<Role> roles;
  for (std::vector<int>& seat : seats) roles.push_back(MakeSeatRole(players, std::move(seat)));
  return roles;
}

}  // namespace hannan
