#include "server/engine/match/player_results.h"

#include <cmath>
#include <map>

#include "server/engine/model/graph.h"

namespace hannan {
namespace {

// Returns a finite action's index, or else one component of the action.
double GetLastActionValue(const RoundDriver& driver, int player, Index component, Index r) {
  const auto [seat, member] = driver.plan().game().positions()[player];
  if (!driver.plan().game().role(seat).actions.finite()) {
    return driver.GetLastAction(seat, member, component, r);
  }
  Index action = 0;
  while (driver.GetLastAction(seat, member, action, r) == 0) ++action;
  return static_cast<double>(action);
}

StateArray CollectLastActions(const Plan& plan, Drivers drivers) {
  const Game& game = plan.game();
  const auto get_width = [](const Role& role) {
    return role.actions.finite() ? 1 : role.actions.size;
  };
  const Index width = get_width(*std::ranges::max_element(game.roles(), {}, get_width));
  StateArray array{"last_action", {game.player_count()}};
  if (width > 1) array.shape.push_back(width);
  array.cells.assign(array.width() * plan.replicas().count, NAN);
  for (const auto& driver : drivers) {
    for (Index r = 0; r < driver->replicas().count; ++r) {
      const std::span<double> cells = array.replica_cells(driver->replicas().first + r);
      for (int player = 0; player < game.player_count(); ++player) {
        for (Index k = 0; k < get_width(game.role(game.positions()[player].seat)); ++k) {
          cells[player * width + k] = GetLastActionValue(*driver, player, k, r);
        }
      }
    }
  }
  return array;
}

}  // namespace

SavedState CollectPlayerArrays(const Plan& plan, Drivers drivers, const Batch& values) {
  const Game& game = plan.game();
  if (!game.has_groups() && game.graph() == nullptr && game.matched_game() == nullptr) return {};
  SavedState arrays = {{"seat", {game.player_count()}}};
  for (Index r = 0; r < values.replicas(); ++r) {
    for (const PlayerPosition& position : game.positions()) {
      arrays[0].cells.push_back(position.seat);
    }
  }
  arrays.push_back(CollectLastActions(plan, drivers));
  const SeriesTable& table = plan.series_table();
  std::map<std::string, std::size_t> array_indices;
  for (Index s = 0; s < table.metric_series_count(); ++s) {
    const Series& series = table.series()[s];
    if (series.player == kWholeGame) continue;
    const std::string name = series.traits.role == SeriesTraits::Role::kAction
                                 ? absl::StrCat("action[", series.component, "]")
                                 : series.name;
    const auto [entry, is_new] = array_indices.try_emplace(name, arrays.size());
    if (is_new) {
      arrays.push_back({name, arrays[0].shape, std::vector<double>(arrays[0].cells.size(), NAN)});
    }
    const std::vector<int>& players = game.role(series.player).players;
    double* const cells = arrays[entry->second].cells.data();
    for (Index m = 0; m < std::ssize(players); ++m) {
      for (Index r = 0; r < values.replicas(); ++r) {
        cells[r * game.player_count() + players[m]] = values(table.GetMemberRow(s, m), r);
      }
    }
  }
  return arrays;
}

v1::GraphSample SampleGraph(const RoundDriver& driver) {
  constexpr int kMaxNodeCount = 400;
  constexpr int kMaxEdgeCount = 4000;
  const Graph& graph = *driver.plan().game().graph();
  v1::GraphSample sample;
  sample.set_node_count(graph.node_count());
  sample.set_edge_count(graph.edge_count());
  std::map<int, int> indices;  // From a node to its index in the sample.
  const auto add_node = [&](int node) {
    if (sample.players_size() < kMaxNodeCount &&
        indices.try_emplace(node, sample.players_size()).second) {
      sample.add_players(node);
      sample.add_actions(static_cast<float>(GetLastActionValue(driver, node, 0, 0)));
    }
  };
  // When a component is exhausted, the search continues from the lowest node that it has not met.
  int root = 0;
  for (int index = 0; index < std::min(graph.node_count(), kMaxNodeCount); ++index) {
    while (index == sample.players_size()) add_node(root++);
    graph.ForEachNeighbor(sample.players(index), [&](int neighbor, double /*weight*/) {
      add_node(neighbor);
      const auto found = indices.find(neighbor);
      if (found == indices.end() || (!graph.directed() && found->second < index) ||
          sample.edges_size() == 2 * kMaxEdgeCount) {
        return;
      }
      sample.add_edges(index);
      sample.add_edges(found->second);
    });
  }
  return sample;
}

}  // namespace hannan
