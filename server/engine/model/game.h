#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/engine/model/round.h"

namespace hannan {

// The name, action set and context of one seat's player, or of its group of players.
struct Role {
  Index member_count() const { return std::max<Index>(std::ssize(players), 1); }
  bool is_group() const { return players.size() > 1; }

  std::string name;
  ActionSet actions;
  std::vector<std::string> labels;  // Of finite actions or a simplex's corners; otherwise empty.
  std::vector<double> grid_values;  // Each action's price or bid, if they form a grid.
  ContextForm context;
  std::vector<double> action_values;  // As in Seat.
  // As in PlayerSummary.
  std::vector<double> bid_values, equilibrium_bids;
  // The seat's players in ascending order. If empty, Game's constructor sets it to the seat's
  // index.
  std::vector<int> players;
  // In a population: Seat::profile_index, and the role of the matched game whose payoffs it gets.
  std::optional<int> profile_index;
  int payoff_role = 0;
};

// Identifies a player by its seat, and its index among that seat's players.
struct PlayerPosition {
  int seat, member;
};

// For each seat, one point of its action set for each member in turn. A finite action is a vector
// of probabilities.
using Point = std::vector<std::vector<double>>;

// What the engine can compute from a game's rounds.
struct GameCapabilities {
  bool external = false;  // A mechanism outside the engine supplies the outcomes and contexts.
  bool vectors = true;    // Outcome::vector is available.
  bool fixed = true;      // The same actions always yield the same payoffs.
  bool best_responses = true;
  bool nash_gap = true;  // Needs best_responses. False if an equilibrium depends on contexts.
  bool regret = true;
  bool exact_regret = true;  // If false, regret is an upper bound.
  // The evaluator shares no work between replicas, so large groups play fastest in blocks of one.
  bool prefers_single_replicas = false;
  // Whether a mechanism approximates Outcome's `vector`, `gain` and `regret` numerically.
  bool numerical_vectors = false;
  bool searched_gains = false;
  bool searched_regret = false;
};

struct ReplicaBlock;
class Evaluator;
class Graph;
class Table;

// The rules of a game: its players, their action sets, and how rounds are evaluated. Immutable, so
// any number of threads may share one.
class Game {
 public:
  // `roles` has an entry for each seat.
  Game(std::string title, std::vector<Role> roles, GameCapabilities capabilities = {});
  virtual ~Game() = default;

  // The game must outlive the evaluator.
  virtual std::unique_ptr<Evaluator> NewEvaluator(const ReplicaBlock& block) const = 0;

  // Returns a lower bound on the payoff of the seat's players in any round.
  virtual double GetWorstPayoff(int seat) const = 0;

  // Returns the Nash equilibrium, if it is known to be unique and can be computed.
  virtual std::optional<Point> GetEquilibrium() const { return std::nullopt; }

  // Returns each payoff's second derivative in the player's own action, if it is one constant.
  virtual std::optional<double> GetCurvature() const { return std::nullopt; }

  // For continuous games: the players' weights in the monotonicity test, and the constant beta of
  // strong monotonicity if a formula gives it.
  virtual std::vector<double> GetMonotoneWeights() const {
    return std::vector<double>(seat_count(), 1);
  }
  virtual std::optional<double> GetBeta() const { return std::nullopt; }

  const std::string& title() const { return title_; }
  // Without groups, seats and players are the same.
  int player_count() const { return static_cast<int>(positions_.size()); }
  int seat_count() const { return static_cast<int>(roles_.size()); }
  bool has_groups() const { return positions_.size() > roles_.size(); }
  const std::vector<Role>& roles() const { return roles_; }
  const Role& role(int seat) const { return roles_[seat]; }
  // One for each player.
  const std::vector<PlayerPosition>& positions() const { return positions_; }
  // Arrays over all players have a row for each member of each seat in turn. Returns a seat's
  // first.
  Index GetFirstRow(int seat) const { return first_rows_[seat]; }
  const GameCapabilities& capabilities() const { return capabilities_; }

  bool has_contexts() const { return has_contexts_; }

  // The game of each state; empty unless this is a game with `states`.
  virtual std::vector<const Game*> states() const { return {}; }

  // The stored payoff table, or null.
  virtual std::shared_ptr<const Table> table() const { return nullptr; }

  // In a population, the game that each match plays; otherwise null.
  virtual const Game* matched_game() const { return nullptr; }
  // Returns the game whose roles a seat's revealed actions and payoff table describe.
  const Game& GetRevealedGame() const { return matched_game() ? *matched_game() : *this; }
  // The graph of a network game, or null.
  virtual const Graph* graph() const { return nullptr; }
  // The finite game on each edge of a network game, or null.
  virtual const Game* edge_game() const { return nullptr; }
  // Returns a name for each player. Empty unless the game's input names the members of groups.
  virtual std::vector<std::string> ListPlayerNames() const { return {}; }

  // Allocates a round for `replicas` replicas.
  Round NewRound(Index replicas) const;

  // Returns the sum of term(seat, lane) over the players in replica r of `replica_count`. It adds
  // them in the order of the players, so groups do not change the rounding.
  template <class Term>
  double SumOverPlayers(Index replica_count, Index r, const Term& term) const {
    double sum = 0;
    for (const auto [seat, member] : positions_) sum += term(seat, member * replica_count + r);
    return sum;
  }

 private:
  std::string title_;
  std::vector<Role> roles_;
  GameCapabilities capabilities_;
  std::vector<PlayerPosition> positions_;
  std::vector<Index> first_rows_;
  bool has_contexts_ = !std::ranges::all_of(roles_, &ContextForm::empty, &Role::context);
};

}  // namespace hannan
