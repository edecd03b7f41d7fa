#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/engine/formats/input_file.h"
#include "server/engine/model/graph.h"

namespace hannan {

// A graph on the nodes 0 .. node_count - 1, with no self-loop and no repeated edge. An undirected
// edge is listed once, in either direction.
struct EdgeList {
  using Edge = hannan::Edge;

  int node_count = 0;
  std::vector<Edge> edges;
  std::vector<double> weights;          // One for each edge. Empty if all are 1.
  std::vector<std::string> node_names;  // Empty if every node's name is its index.
};

// Reads an edge list as docs/graphs.md describes. `node_count` is the spec's `size`.
absl::StatusOr<EdgeList> ReadEdgeList(const InputFile& file, bool directed,
                                      std::optional<int> node_count);

}  // namespace hannan
