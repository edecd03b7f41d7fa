// The textbook games.
#include "server/engine/games/table_game.h"

namespace hannan {
namespace {

using Matrix = std::vector<std::vector<double>>;

// Each matrix has a row for its own player's action. `second` is empty in a symmetric game.
GameOr MakeTwoPlayerGame(const char* title, const std::vector<std::string>& labels,
                         const Matrix& first, const Matrix& second = {}) {
  const Role role{"", ActionSet::Finite(std::ssize(labels)), labels};
  Table table(title, {role, role});
  for (Index p = 0; p < table.profile_count(); ++p) {
    const Index a = table.GetAction(p, 0);
    const Index b = table.GetAction(p, 1);
    table.payoff(0, p) = first[a][b];
    table.payoff(1, p) = (second.empty() ? first : second)[b][a];
  }
  return std::make_unique<TableGame>(std::move(table));
}

}  // namespace

template <>
GameOr Make(const v1::Classic& parameters) {
  switch (parameters) {
    case v1::CLASSIC_PRISONERS_DILEMMA:
      return MakeTwoPlayerGame("Prisoner's dilemma", {"cooperate", "defect"}, {{3, 0}, {5, 1}});
    case v1::CLASSIC_STAG_HUNT:
      return MakeTwoPlayerGame("Stag hunt", {"stag", "hare"}, {{4, 0}, {3, 2}});
    case v1::CLASSIC_BATTLE_OF_THE_SEXES:
      return MakeTwoPlayerGame("Battle of the sexes", {"opera", "football"}, {{2, 0}, {0, 1}},
                               {{1, 0}, {0, 2}});
    case v1::CLASSIC_MATCHING_PENNIES:
      return MakeTwoPlayerGame("Matching pennies", {"heads", "tails"}, {{1, -1}, {-1, 1}},
                               {{-1, 1}, {1, -1}});
    case v1::CLASSIC_ROCK_PAPER_SCISSORS:
      return MakeTwoPlayerGame("Rock-paper-scissors", {"rock", "paper", "scissors"},
                               {{0, -1, 1}, {1, 0, -1}, {-1, 1, 0}});
    case v1::CLASSIC_SHAPLEY:
      return MakeTwoPlayerGame("Shapley's game", {"A", "B", "C"},
                               {{0, 0, 1}, {1, 0, 0}, {0, 1, 0}});
    case v1::CLASSIC_VIOSSAT_ZAPECHELNYUK:  // With epsilon = 1/4.
      return MakeTwoPlayerGame(
          "Viossat-Zapechelnyuk game", {"A", "A-", "B", "B-"},
          {{1, 1, 0, 0}, {0.75, 0.75, -0.25, -0.25}, {0, 0, 1, 1}, {-0.25, -0.25, 0.75, 0.75}});
    default:
      return Invalid("is not a classic game that this version knows; see `hannan list`");
  }
}

}  // namespace hannan
