// One function for each kind of game. It returns the text, and the kind's member of the JSON
// object, from which it must remove seeds and file paths.
#include "server/engine/plan/game_description.h"

#include <set>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "common/limits.h"
#include "common/text.h"
#include "server/engine/formats/tntp.h"
#include "server/engine/model/graph.h"
#include "server/engine/model/table.h"
#include "server/engine/spec/spec_json.h"

namespace hannan {
namespace {

using DescriptionOr = absl::StatusOr<GameDescription>;

// The text lists a payoff table only if it has at most this many profiles.
constexpr Index kMaxListedProfiles = 1000;

std::string FormatMember(const char* name, const std::string& json) {
  return absl::StrCat("\"", name, "\": ", json);
}

// The text has ten significant digits. The parameters are exact.
std::string FormatReal(double value) { return absl::StrFormat("%.10g", value + 0.0); }

template <class Numbers>
std::string FormatReals(const Numbers& numbers) {
  return absl::StrJoin(numbers, ", ", [](std::string* out, double x) { *out += FormatReal(x); });
}

std::vector<double> ToNumbers(const google::protobuf::Value& list) {
  std::vector<double> numbers;
  for (const auto& value : list.list_value().values()) numbers.push_back(value.number_value());
  return numbers;
}

// Returns the prices or bids of `role`. An interval has no `count`.
v1::Range GetRange(const Role& role) {
  v1::Range range;
  const std::vector<double>& grid = role.grid_values;
  range.set_lower(grid.empty() ? role.actions.lower[0] : grid.front());
  range.set_upper(grid.empty() ? role.actions.upper[0] : grid.back());
  if (!grid.empty()) range.set_count(static_cast<int>(grid.size()));
  return range;
}

std::string FormatRange(const v1::Range& range) {
  return absl::StrCat(range.count() > 0
                          ? absl::StrCat("one of ", range.count(), " evenly spaced numbers")
                          : "any number",
                      " from ", FormatReal(range.lower()), " to ", FormatReal(range.upper()));
}

// Appends the payoffs of `player` for the actions of players `axis` and later, given `profile`.
void AppendPayoffs(const Table& table, int player, int axis, Index profile, std::string& json) {
  if (axis == table.player_count()) return AppendDouble(table.payoff(player, profile), json);
  json += '[';
  for (Index k = 0; k < table.action_count(axis); ++k) {
    if (k > 0) json += ", ";
    AppendPayoffs(table, player, axis + 1, profile + k * table.stride(axis), json);
  }
  json += ']';
}

DescriptionOr DescribeTable(const Game& game) {
  const auto table = GetRevealableTable(game);
  if (table == nullptr) {
    return Invalid("needs a built-in game with a formula, or a fixed, finite game of at most ",
                   FormatCount(limits::kMaxRevealedValues, "payoff"),
                   "; describe this game in `instructions` instead");
  }
  std::string text;
  std::vector<std::string> names, actions, payoffs;
  for (int i = 0; i < table->player_count(); ++i) {
    const Role& role = table->roles()[i];
    std::vector<std::string> labels;
    for (const std::string& label : role.labels) labels.push_back(QuoteJson(label));
    absl::StrAppend(&text, "Player ", i, " chooses one of: ", absl::StrJoin(labels, ", "), ".\n");
    names.push_back(QuoteJson(role.name));
    actions.push_back(absl::StrCat("[", absl::StrJoin(labels, ", "), "]"));
    AppendPayoffs(*table, i, 0, 0, payoffs.emplace_back());
  }
  const bool is_listed = table->profile_count() <= kMaxListedProfiles;
  text += is_listed ? "Each line below has the players' actions, in the order of the players, and "
                      "then their payoffs in the same order."
                    : "The payoffs come from a table that is too large to list here.";
  for (Index n = 0; is_listed && n < table->profile_count(); ++n) {
    const Index profile = GetRowMajorProfile(*table, n);
    std::vector<std::string> labels;
    std::vector<double> values;
    for (int i = 0; i < table->player_count(); ++i) {
      labels.push_back(table->roles()[i].labels[table->GetAction(profile, i)]);
      values.push_back(table->payoff(i, profile));
    }
    absl::StrAppend(&text, "\n", absl::StrJoin(labels, ", "), ": ", FormatReals(values));
  }
  return GameDescription{
      text, absl::StrCat(R"("normal_form": {"players": [)", absl::StrJoin(names, ", "),
                         R"(], "actions": [)", absl::StrJoin(actions, ", "), R"(], "payoffs": [)",
                         absl::StrJoin(payoffs, ", "), R"(], "by_player": true})")};
}

GameDescription DescribeCournot(const v1::Cournot& market) {
  std::string text = absl::StrCat(
      "Each player is a firm, and chooses a quantity from 0 to its capacity. The price is ",
      FormatReal(market.intercept()), " - ", FormatReal(market.slope()),
      " * (the sum of all quantities), and may be negative. A firm's payoff is its quantity * (the "
      "price - its unit cost).");
  for (int i = 0; i < market.costs_size(); ++i) {
    absl::StrAppend(&text, "\nPlayer ", i, " has unit cost ", FormatReal(market.costs(i)),
                    " and capacity ", FormatReal(market.capacities(i)), ".");
  }
  return {text, FormatMember("cournot", WriteSpecJson(market))};
}

GameDescription DescribeKelly(const v1::Kelly& auction) {
  std::string text =
      "Each player bids a non-negative amount on each resource, and its bids may sum to at most "
      "its budget in every round. It receives quantity * its bid / (the seller's bid + the sum of "
      "all players' bids) units of each resource. Its payoff is its value per unit * the total "
      "units that it receives - the sum of its bids.";
  for (int s = 0; s < auction.quantities_size(); ++s) {
    absl::StrAppend(&text, "\nResource ", s, " has quantity ", FormatReal(auction.quantities(s)),
                    ", and the seller's bid is ", FormatReal(auction.barriers(s)), ".");
  }
  for (int i = 0; i < auction.gains_size(); ++i) {
    absl::StrAppend(&text, "\nPlayer ", i, " has value ", FormatReal(auction.gains(i)),
                    " per unit and budget ", FormatReal(auction.budgets(i)), ".");
  }
  return {text, FormatMember("kelly", WriteSpecJson(auction))};
}

// Returns "Player 3" or "Each of players 3 to 5", and advances `first_player` past them.
template <class Entry>
std::string ConsumePlayers(const Entry& entry, int& first_player) {
  const int count = entry.has_count() ? entry.count() : 1;
  const int first = std::exchange(first_player, first_player + count);
  return count == 1 ? absl::StrCat("Player ", first)
                    : absl::StrCat("Each of players ", first, " to ", first_player - 1);
}

GameDescription DescribeCongestion(const v1::Congestion& congestion) {
  std::string text =
      "Each player chooses a route, which is a list of resources. A resource's cost depends on the "
      "number n of players whose routes include it. A player's payoff is minus the sum of the "
      "costs of its route's resources.";
  for (int e = 0; e < congestion.costs().values_size(); ++e) {
    std::vector<std::string> terms;
    for (const double coefficient : ToNumbers(congestion.costs().values(e))) {
      const std::size_t degree = terms.size();
      terms.push_back(absl::StrCat(FormatReal(coefficient), degree > 0 ? " * n" : "",
                                   degree > 1 ? absl::StrCat("^", degree) : ""));
    }
    absl::StrAppend(&text, "\nResource ", e, " costs ",
                    terms.empty() ? "0" : absl::StrJoin(terms, " + "), ".");
  }
  int first_player = 0;
  for (const v1::Congestion::Group& group : congestion.groups()) {
    std::vector<std::string> routes;
    for (const auto& route : group.routes().values()) {
      routes.push_back("[" + FormatReals(ToNumbers(route)) + "]");
    }
    absl::StrAppend(&text, "\n", ConsumePlayers(group, first_player), " has the routes ",
                    absl::StrJoin(routes, ", "), ".");
  }
  return {text, FormatMember("congestion", WriteSpecJson(congestion))};
}

GameDescription DescribePricing(v1::Pricing market, const Role& role) {
  market.clear_window();  // It only configures a metric.
  *market.mutable_prices() = GetRange(role);
  const std::string mu = FormatReal(market.mu());
  std::string text = absl::StrCat(
      "Each player is a firm, and sets a price: ", FormatRange(market.prices()),
      ". A firm's weight is exp((its quality - its price) / ", mu,
      "), and the weight of buying nothing is exp(", FormatReal(market.outside()), " / ", mu,
      "). A firm's demand is its weight divided by the sum of all these weights. Its payoff is its "
      "demand * (its price - its unit cost).");
  for (int i = 0; i < market.costs_size(); ++i) {
    absl::StrAppend(&text, "\nPlayer ", i, " has quality ", FormatReal(market.qualities(i)),
                    " and unit cost ", FormatReal(market.costs(i)), ".");
  }
  return {text, FormatMember("pricing", WriteSpecJson(market))};
}

std::string FormatDistribution(const v1::PrivateValues& values) {
  if (values.has_listed()) {
    const auto& probabilities = values.listed().probabilities();
    return absl::StrCat("from ", FormatReals(values.listed().values()), " with ",
                        probabilities.empty() ? "equal probabilities"
                                              : "the probabilities " + FormatReals(probabilities));
  }
  const v1::PrivateValues::Uniform& uniform = values.uniform();
  return absl::StrCat(
      "uniformly from ",
      uniform.has_levels() ? absl::StrCat("the midpoints of ", uniform.levels(), " equal parts of ")
                           : "",
      "the interval from ", FormatReal(uniform.lower()), " to ", FormatReal(uniform.upper()));
}

GameDescription DescribeAuction(v1::Auction auction, const Role& role) {
  *auction.mutable_bids() = GetRange(role);
  if (role.grid_values.empty()) auction.mutable_bids()->set_count(0);
  std::string text =
      absl::StrCat("Each player makes a sealed bid for one good: ", FormatRange(auction.bids()),
                   ". The highest bid wins. ");
  if (auction.has_reserve()) {
    absl::StrAppend(&text, "A bid below the reserve price of ", FormatReal(auction.reserve()),
                    " cannot win. ");
  }
  if (auction.price() == v1::Auction::PRICE_ALL_PAY) {
    text +=
        "Every player pays its own bid, whether or not it wins. A player's payoff is its value "
        "if it wins, minus its bid. If several players tie, each gets an equal share of its "
        "value, and still pays its whole bid.";
  } else {
    absl::StrAppend(
        &text, "The winner pays ",
        auction.price() == v1::Auction::PRICE_FIRST
            ? "its own bid"
            : absl::StrCat("the highest other bid, but at least the ",
                           auction.has_reserve() ? "reserve price and the " : "",
                           "lowest allowed bid"),
        ". Its payoff is its value minus that payment, and the other players get 0. If several "
        "players tie, each gets an equal share of what it would get as the winner.");
  }
  for (int i = 0; i < auction.values_size(); ++i) {
    absl::StrAppend(&text, "\nPlayer ", i, " has value ", FormatReal(auction.values(i)), ".");
  }
  if (!auction.private_values().empty()) {
    text +=
        "\nValues are drawn independently in every round, and each player is told only its own.";
  }
  int first_player = 0;
  for (const v1::PrivateValues& values : auction.private_values()) {
    absl::StrAppend(&text, "\n", ConsumePlayers(values, first_player), " has a value drawn ",
                    FormatDistribution(values), ".");
  }
  if (!auction.budgets().empty()) {
    absl::StrAppend(&text,
                    "\nIn the order of the players, the budgets for all rounds together are ",
                    FormatReals(auction.budgets()),
                    ". Payments reduce a budget, and a bid above the remaining budget is reduced "
                    "to that amount.");
  }
  return {text, FormatMember("auction", WriteSpecJson(auction))};
}

DescriptionOr DescribeRouting(const v1::Routing& routing, const GameFiles& files) {
  HANNAN_ASSIGN_OR_RETURN(const Network network,
                          ReadTntpNetwork(files.at(routing.network()), GetCostFactors(routing)));
  HANNAN_ASSIGN_OR_RETURN(const std::vector<Trip> trips,
                          ReadTntpTrips(files.at(routing.trips()), network.nodes));
  std::set<std::vector<double>> closed_links;
  for (const auto& ends : routing.closed_links().values()) closed_links.insert(ToNumbers(ends));
  std::string text =
      "Each player is a population of drivers, and chooses the share of them that takes each of "
      "its routes. A route's label lists its nodes. The flow f of a link is the number of drivers, "
      "of all players, whose routes include it. A player's payoff is minus the mean travel time of "
      "its drivers.";
  std::vector<std::string> link_objects, trip_objects;
  for (const Link& link : network.links) {
    if (closed_links.contains({1.0 * link.from, 1.0 * link.to})) continue;
    absl::StrAppend(&text, "\nThe link from ", link.from, " to ", link.to, " takes the time ",
                    FormatReal(link.free_flow_time), " * (1 + ", FormatReal(link.b), " * (f / ",
                    FormatReal(link.capacity), ")^", FormatReal(link.power), ") + ",
                    FormatReal(link.fixed_cost), ".");
    link_objects.push_back(absl::StrCat(
        R"({"from": )", link.from, R"(, "to": )", link.to, R"(, "capacity": )",
        FormatDouble(link.capacity), R"(, "free_flow_time": )", FormatDouble(link.free_flow_time),
        R"(, "b": )", FormatDouble(link.b), R"(, "power": )", FormatDouble(link.power),
        R"(, "fixed_cost": )", FormatDouble(link.fixed_cost), "}"));
  }
  for (const Trip& trip : trips) {
    absl::StrAppend(&text, "\nPlayer ", trip_objects.size(), " has ", FormatReal(trip.demand),
                    " drivers from ", trip.origin, " to ", trip.destination, ".");
    trip_objects.push_back(absl::StrCat(R"({"origin": )", trip.origin, R"(, "destination": )",
                                        trip.destination, R"(, "demand": )",
                                        FormatDouble(trip.demand), "}"));
  }
  return GameDescription{
      text, absl::StrCat(R"("routing": {"links": [)", absl::StrJoin(link_objects, ", "),
                         R"(], "trips": [)", absl::StrJoin(trip_objects, ", "), "]}")};
}

DescriptionOr DescribeRound(const v1::Game& spec, const Game& game, const GameFiles& files);

// The edges are listed, so that a seat needs neither the file nor the generator's seed.
DescriptionOr DescribeNetwork(const v1::Network& network, const Game& game,
                              const GameFiles& files) {
  // A mixed extension, or a state whose actions were reordered, keeps only its table.
  if (game.graph() == nullptr) return DescribeTable(game);
  const Graph& graph = *game.graph();
  if (graph.edge_count() > limits::kMaxRevealedValues) {
    return Invalid("needs a graph of at most ", FormatCount(limits::kMaxRevealedValues, "edge"),
                   "; describe this game in `instructions` instead");
  }
  GameDescription payoffs;
  if (network.has_edge_game()) {
    HANNAN_ASSIGN_OR_RETURN(payoffs, DescribeRound(network.edge_game(), *game.edge_game(), files));
    payoffs = {
        "Each player chooses one action, and plays it against each of its neighbours as player 0 "
        "of the "
        "game below. Its payoff is the sum of those payoffs, each multiplied by the weight of the "
        "edge.\n" +
            payoffs.rules,
        FormatMember("edge_game", payoffs.parameters_json)};
  } else {
    const v1::Network::LinearQuadratic& parameters = network.linear_quadratic();
    payoffs = {
        absl::StrCat(
            "Each player chooses a number x from 0 to ", FormatReal(parameters.upper()),
            ". Its payoff is x * (", FormatReal(parameters.intercept()), " - x / 2 + ",
            FormatReal(parameters.influence()),
            " * the sum of its neighbours' numbers, each multiplied by the weight of the edge)."),
        FormatMember("linear_quadratic", WriteSpecJson(parameters))};
  }
  std::string text = payoffs.rules;
  std::vector<std::string> edges;
  for (int node = 0; node < graph.node_count(); ++node) {
    graph.ForEachNeighbor(node, [&](int neighbor, double weight) {
      if (!graph.directed() && neighbor < node) return;
      absl::StrAppend(&text, "\nPlayer ", node, " has the neighbour ", neighbor, " with weight ",
                      FormatReal(weight), graph.directed() ? "." : ", and conversely.");
      edges.push_back(absl::StrCat("[", node, ", ", neighbor, ", ", FormatDouble(weight), "]"));
    });
  }
  return GameDescription{
      text, absl::StrCat(R"("network": {"size": )", graph.node_count(), R"(, "directed": )",
                         graph.directed() ? "true" : "false", R"(, "edges": [)",
                         absl::StrJoin(edges, ", "), "], ", payoffs.parameters_json, "}")};
}

DescriptionOr DescribePopulation(const v1::Population& population, const Game& game,
                                 const GameFiles& files) {
  HANNAN_ASSIGN_OR_RETURN(const GameDescription match,
                          DescribeRound(population.game(), *game.matched_game(), files));
  return GameDescription{
      absl::StrCat(
          "In each round, the players are divided at random into matches of ",
          game.matched_game()->player_count(), ". ",
          population.has_size() ? "Any players can meet."
                                : "A player has the same number in all its matches.",
          " The rest of these rules describes one match, whose players are numbered from 0.\n",
          match.rules),
      absl::StrCat(R"("population": {"game": )", match.parameters_json, ", ",
                   population.has_size()
                       ? FormatMember("size", absl::StrCat(population.size()))
                       : FormatMember("sizes", "[" + absl::StrJoin(population.sizes(), ", ") + "]"),
                   "}")};
}

DescriptionOr DescribeStates(const v1::States& states, const Game& game, const GameFiles& files) {
  std::string text = absl::StrCat(
      "In each round the game is in one of ", FormatCount(states.games_size(), "state"),
      ", starting in state 0. The players are ", states.observed() ? "" : "not ",
      "told the state before they act. ",
      states.has_transitions() ? "The next state is drawn at random after each round."
                               : absl::StrCat("The states take turns in a cycle, each for ",
                                              FormatCount(states.switch_every(), "round"), "."));
  std::vector<std::string> objects;
  for (int g = 0; g < states.games_size(); ++g) {
    HANNAN_ASSIGN_OR_RETURN(const GameDescription state,
                            DescribeRound(states.games(g), *game.states()[g], files));
    absl::StrAppend(&text, "\n\nState ", g, ":\n", state.rules);
    if (states.has_transitions()) {
      absl::StrAppend(&text, "\nThe probabilities of the next state, from state 0 on, are ",
                      FormatReals(ToNumbers(states.transitions().values(g))), ".");
    }
    objects.push_back(state.parameters_json);
  }
  return GameDescription{
      text, absl::StrCat(R"("states": {"games": [)", absl::StrJoin(objects, ", "), "], ",
                         states.has_transitions()
                             ? FormatMember("transitions", WriteSpecJson(states.transitions()))
                             : FormatMember("switch_every", absl::StrCat(states.switch_every())),
                         R"(, "observed": )", states.observed() ? "true" : "false", "}")};
}

DescriptionOr DescribeKind(const v1::Game& spec, const Game& game, const GameFiles& files) {
  using G = v1::Game;
  // clang-format off
  switch (spec.kind_case()) {
    case G::kCournot: return DescribeCournot(spec.cournot());
    case G::kKelly: return DescribeKelly(spec.kelly());
    case G::kCongestion: return DescribeCongestion(spec.congestion());
    case G::kPricing: return DescribePricing(spec.pricing(), game.role(0));
    case G::kAuction: return DescribeAuction(spec.auction(), game.role(0));
    case G::kRouting: return DescribeRouting(spec.routing(), files);
    case G::kStates: return DescribeStates(spec.states(), game, files);
    case G::kNetwork: return DescribeNetwork(spec.network(), game, files);
    case G::kPopulation: return DescribePopulation(spec.population(), game, files);
    default: return DescribeTable(game);
  }
  // clang-format on
}

DescriptionOr DescribeRound(const v1::Game& spec, const Game& game, const GameFiles& files) {
  HANNAN_ASSIGN_OR_RETURN(GameDescription description, DescribeKind(spec, game, files));
  if (spec.mixed()) {
    description.rules +=
        "\nInstead of one action, each player chooses a probability for each of its actions, and "
        "receives its expected payoff.";
    description.parameters_json += R"(, "mixed": true)";
  }
  description.parameters_json = "{" + description.parameters_json + "}";
  return description;
}

}  // namespace

DescriptionOr DescribeGame(const v1::Game& spec, const Game& game, const GameFiles& files,
                           int seat) {
  HANNAN_ASSIGN_OR_RETURN(GameDescription description, DescribeRound(spec, game, files));
  const Role& role = game.role(seat);
  std::string identity = absl::StrCat("player ", role.players[0]);
  if (role.profile_index) {
    identity = absl::StrCat("player ", *role.profile_index, " in each of your matches");
  } else if (role.is_group()) {
    identity = role.players.back() - role.players[0] == role.member_count() - 1
                   ? absl::StrCat("one of players ", role.players[0], " to ", role.players.back())
                   : absl::StrCat("one of players ", absl::StrJoin(role.players, ", "));
  }
  description.rules.insert(0,
                           absl::StrCat("The game has ", FormatCount(game.player_count(), "player"),
                                        ", numbered from 0, and you are ", identity,
                                        ". In each round, all players act at the same time.\n"));
  return description;
}

std::shared_ptr<const Table> GetRevealableTable(const Game& game) {
  double payoff_count = game.player_count();
  for (const Role& role : game.roles()) payoff_count *= static_cast<double>(role.actions.size);
  return payoff_count <= limits::kMaxRevealedValues ? GetPayoffTable(game) : nullptr;
}

Index GetRowMajorProfile(const Table& table, Index n) {
  Index profile = 0;
  for (int i = table.player_count() - 1; i >= 0; n /= table.action_count(i--)) {
    profile += n % table.action_count(i) * table.stride(i);
  }
  return profile;
}

}  // namespace hannan
