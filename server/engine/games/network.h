#pragma once

#include "server/engine/games/table_game.h"
#include "server/engine/model/graph.h"

namespace hannan {

// The graph of a network game, whose node i is player i.
struct NetworkNodes {
  Graph graph;
  std::vector<std::string> names;  // As in EdgeList.
};

// A game on a graph. Each seat's players are consecutive, so a player's row is its node.
class NetworkGame : public Game {
 public:
  NetworkGame(const std::string& title, std::vector<Role> roles, NetworkNodes nodes)
      : Game(title + " on a network", std::move(roles)), nodes_(std::move(nodes)) {}

  const Graph* graph() const override { return &nodes_.graph; }
  std::vector<std::string> ListPlayerNames() const override { return nodes_.names; }

 protected:
  // Returns the minimum over the seat's players of the sum of term(weight) over their arcs.
  double MinimizeArcSum(int seat, absl::FunctionRef<double(double weight)> term) const;

 private:
  NetworkNodes nodes_;
};

// `table` is a symmetric game of two players.
std::unique_ptr<Game> NewEdgeGame(std::shared_ptr<const Table> table, std::vector<Role> roles,
                                  NetworkNodes nodes);
std::unique_ptr<Game> NewLinearQuadraticGame(const v1::Network::LinearQuadratic& parameters,
                                             std::vector<Role> roles, NetworkNodes nodes);

}  // namespace hannan
