#include "server/engine/games/matched_game.h"

#include <cmath>

#include "absl/strings/str_join.h"
#include "common/text.h"
#include "server/engine/games/registry.h"

namespace hannan {
namespace {

std::string FormatTableProfile(const Table& table, Index profile) {
  std::vector<std::string> labels;
  for (int i = 0; i < table.player_count(); ++i) {
    labels.push_back(table.roles()[i].labels[table.GetAction(profile, i)]);
  }
  return absl::StrCat("(", SanitizeText(absl::StrJoin(labels, ", "), 200), ")");
}

// Checks the exchange of players i and i + 1, which have equally many actions.
absl::Status CheckExchange(const Table& table, int i, double tolerance) {
  for (Index profile = 0; profile < table.profile_count(); ++profile) {
    const Index exchanged =
        profile + (table.GetAction(profile, i + 1) - table.GetAction(profile, i)) *
                      (table.stride(i) - table.stride(i + 1));
    for (int player = 0; player < table.player_count(); ++player) {
      const int counterpart = player == i || player == i + 1 ? 2 * i + 1 - player : player;
      const double payoff = table.payoff(player, profile);
      const double other_payoff = table.payoff(counterpart, exchanged);
      if (std::abs(payoff - other_payoff) <= tolerance) continue;
      return Invalid("must be symmetric, but player ", player, " gets ", FormatDouble(payoff),
                     " at ", FormatTableProfile(table, profile), " and player ", counterpart,
                     " gets ", FormatDouble(other_payoff), " at ",
                     FormatTableProfile(table, exchanged));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<TableGame>> MakeMatchedGame(const v1::Game& spec,
                                                           const GameFiles& files,
                                                           const FormatOptions& format) {
  absl::Status error = Invalid(
      "must be a built-in game with finite actions that is the same in every round, and small "
      "enough for a payoff table");
  if (spec.has_mechanism() || spec.mixed()) return error;
  HANNAN_ASSIGN_OR_RETURN(const auto game, MakeGame(spec, files, format));
  const auto table = GetPayoffTable(*game);
  if (table == nullptr) return error;
  return std::make_unique<TableGame>(table);
}

absl::Status CheckSymmetric(const Table& table) {
  double max_magnitude = 0;
  for (const double payoff : table.rows(0)) {
    max_magnitude = std::max(max_magnitude, std::abs(payoff));
  }
  for (int i = 0; i + 1 < table.player_count(); ++i) {
    if (table.action_count(i) != table.action_count(i + 1)) {
      return Invalid("must be symmetric, but player ", i, " has ",
                     FormatCount(table.action_count(i), "action"), " and player ", i + 1, " has ",
                     table.action_count(i + 1));
    }
    HANNAN_RETURN_IF_ERROR(CheckExchange(table, i, 1e-12 * max_magnitude));
  }
  return absl::OkStatus();
}

}  // namespace hannan
