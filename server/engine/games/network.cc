#include "server/engine/games/network.h"

#include "common/text.h"
#include "server/engine/formats/edge_list.h"
#include "server/engine/games/graph_generators.h"
#include "server/engine/games/matched_game.h"

namespace hannan {
namespace {

absl::StatusOr<EdgeList> LoadNetworkEdges(const v1::Network& parameters, const GameFiles& files) {
  if (parameters.graph_case() == v1::Network::GRAPH_NOT_SET) {
    return Invalid("needs one of `edges`, `ring`, `lattice`, `erdos_renyi` and `barabasi_albert`");
  }
  if (!parameters.has_edges()) {
    if (parameters.directed()) {
      return PrependField("directed",
                          Invalid("needs `edges`, as generated graphs are undirected; remove it"));
    }
    if (parameters.has_size()) {
      return PrependField("size", Invalid("needs `edges`; set the generator's own `size` instead"));
    }
    return GenerateGraph(parameters);
  }
  std::optional<int> node_count;
  if (parameters.has_size()) {
    HANNAN_RETURN_IF_ERROR(CheckRange("size", parameters.size(), 1, limits::kMaxPlayers));
    node_count = parameters.size();
  }
  HANNAN_ASSIGN_OR_RETURN(const InputFile* file,
                          PrependField("edges", FindFile(files, parameters.edges())));
  return PrependField("edges", ReadEdgeList(*file, parameters.directed(), node_count));
}

absl::StatusOr<std::shared_ptr<const Table>> ReadEdgeTable(const v1::Game& spec,
                                                           const GameFiles& files,
                                                           const FormatOptions& format) {
  HANNAN_ASSIGN_OR_RETURN(const auto game, MakeMatchedGame(spec, files, format));
  if (game->player_count() != 2) return Invalid("must have 2 players, not ", game->player_count());
  if (const absl::Status status = CheckSymmetric(*game->table()); !status.ok()) {
    return Invalid(status.message(), "; an edge gives neither end a role, so use a symmetric game");
  }
  return game->table();
}

}  // namespace

double NetworkGame::MinimizeArcSum(int seat, absl::FunctionRef<double(double weight)> term) const {
  double minimum = HUGE_VAL;
  for (const int node : role(seat).players) {
    double sum = 0;
    graph()->ForEachNeighbor(node, [&](int /*neighbor*/, double weight) { sum += term(weight); });
    minimum = Min(minimum, sum);
  }
  return minimum;
}

GameOr MakeNetwork(const v1::Network& parameters, const GameFiles& files,
                   const FormatOptions& format, const Seating& seating) {
  std::shared_ptr<const Table> table;
  Role role;
  const v1::Network::LinearQuadratic& quadratic = parameters.linear_quadratic();
  if (parameters.has_edge_game()) {
    HANNAN_ASSIGN_OR_RETURN(
        table, PrependField("edge_game", ReadEdgeTable(parameters.edge_game(), files, format)));
    const Role& first = table->roles()[0];
    role = {.actions = first.actions, .labels = first.labels, .grid_values = first.grid_values};
  } else if (parameters.has_linear_quadratic()) {
    HANNAN_RETURN_IF_ERROR(CheckFinite("linear_quadratic.intercept", quadratic.intercept()));
    HANNAN_RETURN_IF_ERROR(CheckFinite("linear_quadratic.influence", quadratic.influence()));
    HANNAN_RETURN_IF_ERROR(CheckPositive("linear_quadratic.upper", quadratic.upper()));
    role.actions = ActionSet::Box({0}, {quadratic.upper()});
  } else {
    return Invalid("needs `edge_game` or `linear_quadratic`");
  }
  HANNAN_ASSIGN_OR_RETURN(EdgeList list, LoadNetworkEdges(parameters, files));
  const auto get_class = [](int /*player*/) { return 0; };
  const auto make_role = [&](int player) {
    if (!list.node_names.empty()) role.name = SanitizeText(list.node_names[player], 100);
    return role;
  };
  HANNAN_ASSIGN_OR_RETURN(std::vector<Role> roles,
                          seating.Assign({list.node_count, "Player", get_class, make_role}));
  NetworkNodes nodes{Graph(list.node_count, list.edges, list.weights, parameters.directed()),
                     std::move(list.node_names)};
  return table ? NewEdgeGame(table, std::move(roles), std::move(nodes))
               : NewLinearQuadraticGame(quadratic, std::move(roles), std::move(nodes));
}

}  // namespace hannan
