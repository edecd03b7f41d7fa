// A game that changes: in each round, each replica plays one of several built-in games.
#include <cmath>

#include "common/limits.h"
#include "common/text.h"
#include "server/engine/games/registry.h"
#include "server/engine/games/states_evaluator.h"
#include "server/engine/games/table_game.h"
#include "server/engine/model/labels.h"

namespace hannan {
namespace {

std::vector<Role> MergeStateRoles(const StateRules& rules) {
  std::vector<Role> roles;
  for (int i = 0; i < rules.games[0]->player_count(); ++i) {
    Role& role = roles.emplace_back(rules.games[0]->role(i));
    for (const auto& game : rules.games) {
      const Role& other = game->role(i);
      if (other.bid_values != role.bid_values) role.bid_values.clear();
      // A bid is NaN below the reserve.
      const auto is_same = [](double a, double b) {
        return a == b || (std::isnan(a) && std::isnan(b));
      };
      if (role.bid_values.empty() ||
          !std::ranges::equal(other.equilibrium_bids, role.equilibrium_bids, is_same)) {
        role.equilibrium_bids.clear();
      }
    }
    if (!rules.observed) continue;
    const ContextForm base_context = role.context;
    role.context.names.emplace_back("state");
    role.context.levels.clear();
    for (std::size_t state = 0; state < rules.games.size(); ++state) {
      for (Index level = 0; level < (base_context.empty() ? 1 : base_context.count()); ++level) {
        for (Index k = 0; k < base_context.size(); ++k) {
          role.context.levels.push_back(base_context.levels[level * base_context.size() + k]);
        }
        role.context.levels.push_back(static_cast<double>(state));
      }
    }
  }
  return roles;
}

GameCapabilities MergeStateCapabilities(const StateRules& rules) {
  GameCapabilities merged{.fixed = false};
  bool quadratic = true;
  for (const auto& game : rules.games) {
    const GameCapabilities& capabilities = game->capabilities();
    merged.vectors &= capabilities.vectors;
    merged.best_responses &= capabilities.best_responses;
    merged.nash_gap &= capabilities.nash_gap;
    merged.regret &= capabilities.regret && capabilities.vectors;
    quadratic &= game->GetCurvature().has_value();
  }
  merged.exact_regret = quadratic || rules.games[0]->role(0).actions.uses_probabilities();
  return merged;
}

class States final : public Game {
 public:
  explicit States(StateRules rules)
      : Game(absl::StrCat(rules.games[0]->title(), " in ",
                          FormatCount(std::ssize(rules.games), "state")),
             MergeStateRoles(rules), MergeStateCapabilities(rules)),
        rules_(std::move(rules)) {}

  std::unique_ptr<Evaluator> NewEvaluator(const ReplicaBlock& block) const override {
    return NewStatesEvaluator(*this, block, rules_);
  }

  double GetWorstPayoff(int player) const override {
    double worst = HUGE_VAL;
    for (const auto& game : rules_.games) worst = std::min(worst, game->GetWorstPayoff(player));
    return worst;
  }

  std::vector<const Game*> states() const override {
    std::vector<const Game*> state_games;
    for (const auto& game : rules_.games) state_games.push_back(game.get());
    return state_games;
  }

 private:
  StateRules rules_;
};

absl::Status CheckSameRoles(const Game& game, const Game& first) {
  if (game.player_count() != first.player_count()) {
    return Invalid("has ", FormatCount(game.player_count(), "player"), ", but the first state has ",
                   first.player_count(), "; give every state the same players");
  }
  for (int i = 0; i < game.player_count(); ++i) {
    const Role& actual = game.role(i);
    const Role& expected = first.role(i);
    if (actual.actions != expected.actions) {
      return Invalid("player ", i, " has ", actual.actions.ToString(), ", but in the first state ",
                     expected.actions.ToString(), "; give every state the same actions");
    }
    if (actual.context != expected.context) {
      return Invalid("player ", i,
                     " has different private values from the first state; list the same in each, "
                     "with their own probabilities");
    }
  }
  return absl::OkStatus();
}

// A grid's default bounds depend on the state, so one index could mean different prices.
absl::Status CheckSameGrid(const v1::Game& spec, const Game& game, const Game& first) {
  if ((!spec.has_pricing() && !spec.has_auction()) || game.role(0).labels == first.role(0).labels) {
    return absl::OkStatus();
  }
  return Invalid(
      "has different prices or bids from the first state; give every state the same `lower`, "
      "`upper` and `count`");
}

// Returns `game` with its actions in the order of the labels of `first`; null if they already are.
GameOr AlignWithFirstState(const Game& game, const Game& first) {
  std::vector<std::vector<Index>> orders;
  for (int i = 0; i < game.player_count(); ++i) {
    auto order =
        MatchActionLabels(first.role(i).labels, game.role(i).labels, game.role(i).actions.size);
    if (!order.ok()) {
      return Invalid("player ", i, ", compared with the first state: ", order.status().message());
    }
    orders.push_back(*std::move(order));
  }
  if (std::ranges::all_of(orders, std::ranges::is_sorted)) return nullptr;
  const auto table = GetPayoffTable(game);
  if (table == nullptr) {
    return Invalid("lists its actions in another order than the first state; use the same order");
  }
  std::vector<Role> roles = table->roles();
  for (int i = 0; i < game.player_count(); ++i) roles[i].labels = first.role(i).labels;
  Table aligned(table->title(), std::move(roles));
  aligned.MarkRealigned();
  for (Index profile = 0; profile < aligned.profile_count(); ++profile) {
    Index source = 0;
    for (int i = 0; i < game.player_count(); ++i) {
      source += orders[i][aligned.GetAction(profile, i)] * table->stride(i);
    }
    for (int i = 0; i < game.player_count(); ++i) {
      aligned.payoff(i, profile) = table->payoff(i, source);
    }
  }
  auto finite_game = std::make_unique<TableGame>(std::move(aligned));
  if (game.role(0).actions.finite()) return finite_game;
  return MakeMixedExtension(std::move(finite_game));
}

absl::Status AddState(v1::Game spec, bool mixed, const GameFiles& files,
                      const FormatOptions& format, StateRules& rules) {
  if (spec.has_states() || spec.has_mechanism() || !spec.auction().budgets().empty()) {
    return Invalid("must be a built-in game, with no states or budgets of its own");
  }
  if (spec.has_population()) {
    return Invalid("cannot be a population, whose matches are drawn at random; use another game");
  }
  spec.set_mixed(mixed || spec.mixed());
  HANNAN_ASSIGN_OR_RETURN(auto new_game, MakeGame(spec, files, format));
  const Game& game = *rules.games.emplace_back(std::move(new_game));
  HANNAN_RETURN_IF_ERROR(CheckSameRoles(game, *rules.games[0]));
  HANNAN_RETURN_IF_ERROR(CheckSameGrid(spec, game, *rules.games[0]));
  HANNAN_ASSIGN_OR_RETURN(auto aligned, AlignWithFirstState(game, *rules.games[0]));
  if (aligned) rules.games.back() = std::move(aligned);
  return absl::OkStatus();
}

// One profit_gain covers the rounds of all states, so it has one window.
absl::Status CheckSameWindow(const v1::States& parameters) {
  std::optional<int> first_window;
  for (int g = 0; g < parameters.games_size(); ++g) {
    if (!parameters.games(g).has_pricing()) continue;
    const int window = parameters.games(g).pricing().window();
    if (window != first_window.value_or(window)) {
      return PrependField(
          MakeElementPath("games", g) + ".pricing.window",
          Invalid("differs from that of an earlier state, but profit_gain has one window "
                  "for all states; give every state the same `window`, or none"));
    }
    first_window = window;
  }
  return absl::OkStatus();
}

absl::Status ReadTransitions(const google::protobuf::ListValue& matrix, StateRules& rules) {
  HANNAN_RETURN_IF_ERROR(CheckLength("", matrix.values_size(), std::ssize(rules.games), "state"));
  for (const auto& row : matrix.values()) {
    const std::string field = MakeElementPath("", std::ssize(rules.thresholds));
    std::vector<double> probabilities;
    for (const auto& cell : row.list_value().values()) {
      probabilities.push_back(cell.has_number_value() ? cell.number_value() : NAN);
    }
    HANNAN_RETURN_IF_ERROR(
        CheckLength(field, std::ssize(probabilities), std::ssize(rules.games), "state"));
    HANNAN_ASSIGN_OR_RETURN(auto thresholds, PrependField(field, ComputeThresholds(probabilities)));
    rules.thresholds.push_back(std::move(thresholds));
  }
  return absl::OkStatus();
}

}  // namespace

GameOr MakeStates(const v1::States& parameters, bool mixed, const GameFiles& files,
                  const FormatOptions& format) {
  if (parameters.games().empty() || parameters.games_size() > limits::kMaxStates) {
    return PrependField("games", Invalid("needs 1 to ", FormatCount(limits::kMaxStates, "game")));
  }
  if (parameters.has_transitions() == (parameters.switch_every() != 0)) {
    return Invalid(
        "needs either `switch_every`, a number of rounds, or `transitions`, a Markov matrix");
  }
  if (format.refuses_ignored_settings) HANNAN_RETURN_IF_ERROR(CheckSameWindow(parameters));
  StateRules rules{.switch_every = parameters.switch_every(), .observed = parameters.observed()};
  for (int g = 0; g < parameters.games_size(); ++g) {
    HANNAN_RETURN_IF_ERROR(PrependField(
        MakeElementPath("games", g), AddState(parameters.games(g), mixed, files, format, rules)));
  }
  HANNAN_RETURN_IF_ERROR(
      parameters.has_transitions()
          ? PrependField("transitions", ReadTransitions(parameters.transitions(), rules))
          : CheckRange("switch_every", parameters.switch_every(), 1, limits::kMaxRounds));
  for (int i = 0; rules.observed && i < rules.games[0]->player_count(); ++i) {
    if (rules.games[0]->role(i).context.count() * parameters.games_size() <= limits::kMaxLevels) {
      continue;
    }
    return PrependField("observed", Invalid("would give a player more than ",
                                            FormatCount(limits::kMaxLevels, "context")));
  }
  return std::make_unique<States>(std::move(rules));
}

}  // namespace hannan
