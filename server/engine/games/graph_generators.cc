// The graphs of docs/graphs.md. A seed gives the same graph on every machine.
#include "server/engine/games/graph_generators.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_set.h"
#include "common/kernels/kernels.h"
#include "common/limits.h"
#include "common/random.h"
#include "server/engine/base/resource_limits.h"

namespace hannan {
namespace {

// A sequence of uniform variates. Each combines two of the stream's 32-bit variates, because one
// alone would favour some of 10^9 alternatives by 25%.
class GraphRandom {
 public:
  explicit GraphRandom(std::uint64_t seed) : stream_(seed, Purpose::kGame, kRowCount, {0, 1}) {}

  // Returns a variate in (0, 1).
  double DrawUniform() {
    if (row_ == kRowCount) {
      variates_ = stream_.At(++round_);
      row_ = 0;
    }
    const double uniform = variates_[row_] + (variates_[row_ + 1] - 0.5) * 0x1p-32;
    row_ += 2;
    return std::min(uniform, 1 - 0x1p-53);
  }

  // Returns an integer from 0 to count - 1.
  Index DrawIndex(Index count) {
    return std::min(static_cast<Index>(DrawUniform() * static_cast<double>(count)), count - 1);
  }

 private:
  static constexpr Index kRowCount = 256;

  UniformStream stream_;
  const double* variates_ = nullptr;
  int round_ = 0;
  Index row_ = kRowCount;
};

// Returns a graph without edges, with capacity for `edge_count`.
absl::StatusOr<EdgeList> AllocateGraph(int node_count, double edge_count, bool is_rewired = false) {
  if (edge_count > limits::kMaxEdges) {
    return PrependField(
        "size", Invalid("the graph would have ", FormatCount(std::llround(edge_count), "edge"),
                        ", but the limit is ", FormatCount(limits::kMaxEdges, "edge"),
                        "; use fewer nodes or fewer neighbours"));
  }
  constexpr double kHashSetBytesPerEdge = 32;
  const double bytes_per_edge = sizeof(EdgeList::Edge) + (is_rewired ? kHashSetBytesPerEdge : 0);
  HANNAN_RETURN_IF_ERROR(CheckAllocation(edge_count * bytes_per_edge, "the graph",
                                         "use fewer nodes or fewer neighbours"));
  EdgeList graph;
  graph.node_count = node_count;
  graph.edges.reserve(static_cast<std::size_t>(edge_count));
  return graph;
}

// Watts and Strogatz (1998): with `probability`, moves each edge's target to a random node that is
// neither its source nor a neighbour of its source.
void RewireEdges(double probability, std::uint64_t seed, EdgeList& graph) {
  // An edge stays if this many draws fail, which bounds the time in a nearly complete graph.
  constexpr int kMaxDrawCount = 64;
  if (probability == 0) return;
  const auto get_key = [&](Index a, Index b) {
    return std::min(a, b) * graph.node_count + std::max(a, b);
  };
  absl::flat_hash_set<Index> keys;
  keys.reserve(graph.edges.size());
  for (const auto [source, target] : graph.edges) keys.insert(get_key(source, target));
  GraphRandom random(seed);
  for (auto& [source, target] : graph.edges) {
    if (random.DrawUniform() >= probability) continue;
    for (int draw = 0; draw < kMaxDrawCount; ++draw) {
      const Index node = random.DrawIndex(graph.node_count);
      if (node == source || !keys.insert(get_key(source, node)).second) continue;
      keys.erase(get_key(source, target));
      target = static_cast<std::int32_t>(node);
      break;
    }
  }
}

absl::StatusOr<EdgeList> GenerateRing(const v1::Network::Ring& ring) {
  const int size = ring.size();
  const int degree = ring.has_degree() ? ring.degree() : 2;
  HANNAN_RETURN_IF_ERROR(CheckRange("size", size, 3, limits::kMaxPlayers));
  HANNAN_RETURN_IF_ERROR(CheckRange("degree", degree, 2, size - 1));
  if (degree % 2 != 0) {
    return PrependField("degree", Invalid("must be even, because a node has half of its neighbours "
                                          "on either side, but is ",
                                          degree));
  }
  HANNAN_RETURN_IF_ERROR(CheckRange("rewire", ring.rewire(), 0, 1));
  HANNAN_ASSIGN_OR_RETURN(EdgeList graph,
                          AllocateGraph(size, 0.5 * size * degree, ring.rewire() > 0));
  for (int distance = 1; distance <= degree / 2; ++distance) {
    for (int node = 0; node < size; ++node) graph.edges.push_back({node, (node + distance) % size});
  }
  RewireEdges(ring.rewire(), ring.seed(), graph);
  return graph;
}

absl::StatusOr<EdgeList> GenerateLattice(const v1::Network::Lattice& lattice) {
  const int size = lattice.size();
  HANNAN_RETURN_IF_ERROR(CheckRange("size", size, 2, limits::kMaxPlayers));
  const int width = lattice.has_width() ? lattice.width() : static_cast<int>(std::sqrt(size));
  if (!lattice.has_width() && width * width != size) {
    return PrependField(
        "size", Invalid(size, " is not a square; set `width`, or use ", (width + 1) * (width + 1)));
  }
  HANNAN_RETURN_IF_ERROR(CheckRange("width", width, 1, size));
  if (size % width != 0) {
    return PrependField("width", Invalid("must divide `size`, ", size, ", but is ", width));
  }
  HANNAN_RETURN_IF_ERROR(CheckRange("rewire", lattice.rewire(), 0, 1));
  HANNAN_ASSIGN_OR_RETURN(EdgeList graph, AllocateGraph(size, 2.0 * size, lattice.rewire() > 0));
  // Joining the borders of a side of 1 or 2 nodes would add a self-loop or a repeated edge.
  const bool periodic = !lattice.has_periodic() || lattice.periodic();
  const bool rows_wrap = periodic && width > 2;
  const bool columns_wrap = periodic && size / width > 2;
  for (int node = 0; node < size; ++node) {
    const int column = node % width;
    if (column + 1 < width || rows_wrap) {
      graph.edges.push_back({node, node - column + (column + 1) % width});
    }
    if (node + width < size || columns_wrap) graph.edges.push_back({node, (node + width) % size});
  }
  RewireEdges(lattice.rewire(), lattice.seed(), graph);
  return graph;
}

// Batagelj and Brandes (2005): the number of pairs between two edges is geometric.
absl::StatusOr<EdgeList> GenerateErdosRenyi(const v1::Network::ErdosRenyi& parameters) {
  const int size = parameters.size();
  HANNAN_RETURN_IF_ERROR(CheckRange("size", size, 2, limits::kMaxPlayers));
  if (parameters.has_mean_degree() == parameters.has_probability()) {
    return Invalid("set exactly one of `mean_degree` and `probability`");
  }
  HANNAN_RETURN_IF_ERROR(CheckRange("mean_degree", parameters.mean_degree(), 0, size - 1));
  HANNAN_RETURN_IF_ERROR(CheckRange("probability", parameters.probability(), 0, 1));
  const double p = parameters.has_probability() ? parameters.probability()
                                                : parameters.mean_degree() / (size - 1);
  const double pair_count = 0.5 * size * (size - 1);
  // The capacity exceeds the expected number of edges by six standard deviations.
  HANNAN_ASSIGN_OR_RETURN(
      EdgeList graph,
      AllocateGraph(size, p * pair_count + 6 * std::sqrt(p * (1 - p) * pair_count)));
  if (p == 0) return graph;
  // log(1 - p). The factor corrects the rounding error of q.
  const double q = 1 - p;
  const double log_q = q == 1 ? -p : Log(q) * (p / (1 - q));
  GraphRandom random(parameters.seed());
  Index source = -1;
  for (Index target = 1;;) {
    source += 1 + static_cast<Index>(std::min(Log(random.DrawUniform()) / log_q, pair_count));
    while (source >= target && target < size) source -= target++;
    if (target == size) return graph;
    graph.edges.push_back({static_cast<std::int32_t>(source), static_cast<std::int32_t>(target)});
  }
}

// Barabási and Albert (1999), starting from a star. A uniformly drawn end of an edge is a node
// drawn in proportion to its degree.
absl::StatusOr<EdgeList> GenerateBarabasiAlbert(const v1::Network::BarabasiAlbert& parameters) {
  const int size = parameters.size();
  const int attachment_count = parameters.has_attachments() ? parameters.attachments() : 2;
  HANNAN_RETURN_IF_ERROR(CheckRange("size", size, 2, limits::kMaxPlayers));
  HANNAN_RETURN_IF_ERROR(CheckRange("attachments", attachment_count, 1, size - 1));
  HANNAN_ASSIGN_OR_RETURN(EdgeList graph,
                          AllocateGraph(size, 1.0 * attachment_count * (size - attachment_count)));
  for (int node = 1; node <= attachment_count; ++node) graph.edges.push_back({0, node});
  GraphRandom random(parameters.seed());
  std::vector<int> newest_neighbours(size, -1);
  for (int node = attachment_count + 1; node < size; ++node) {
    const Index old_edge_count = std::ssize(graph.edges);
    while (std::ssize(graph.edges) < old_edge_count + attachment_count) {
      const Index end = random.DrawIndex(2 * old_edge_count);
      const EdgeList::Edge edge = graph.edges[end / 2];
      const int neighbour = end % 2 == 0 ? edge.source : edge.target;
      if (newest_neighbours[neighbour] == node) continue;
      newest_neighbours[neighbour] = node;
      graph.edges.push_back({neighbour, node});
    }
  }
  return graph;
}

}  // namespace

absl::StatusOr<EdgeList> GenerateGraph(const v1::Network& network) {
  switch (network.graph_case()) {
    case v1::Network::kRing:
      return PrependField("ring", GenerateRing(network.ring()));
    case v1::Network::kLattice:
      return PrependField("lattice", GenerateLattice(network.lattice()));
    case v1::Network::kErdosRenyi:
      return PrependField("erdos_renyi", GenerateErdosRenyi(network.erdos_renyi()));
    case v1::Network::kBarabasiAlbert:
      return PrependField("barabasi_albert", GenerateBarabasiAlbert(network.barabasi_albert()));
    default:
      return Invalid("set one of `edges`, `ring`, `lattice`, `erdos_renyi` and `barabasi_albert`");
  }
}

}  // namespace hannan
