#include "server/engine/model/graph.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace hannan {

Graph::Graph(int node_count, std::span<const Edge> edges, std::span<const double> weights,
             bool directed)
    : directed_(directed), offsets_(node_count + 1) {
  for (const auto [source, target] : edges) {
    ++offsets_[source];
    if (!directed) ++offsets_[target];
  }
  // Each offset starts at the end of its node's arcs, and moves to their beginning.
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  targets_.resize(offsets_.back());
  weights_.resize(weights.empty() ? 0 : targets_.size());
  for (std::size_t a = 0; a < edges.size(); ++a) {
    const auto add = [&](std::int32_t source, std::int32_t target) {
      targets_[--offsets_[source]] = target;
      if (weighted()) weights_[offsets_[source]] = weights[a];
    };
    add(edges[a].source, edges[a].target);
    if (!directed) add(edges[a].target, edges[a].source);
  }
  for (int node = 0; node < node_count; ++node) {
    const auto get_row = [&](auto& cells) {
      return std::span(cells).subspan(offsets_[node], offsets_[node + 1] - offsets_[node]);
    };
    if (weighted()) {
      std::ranges::sort(std::views::zip(get_row(targets_), get_row(weights_)));
    } else {
      std::ranges::sort(get_row(targets_));
    }
  }
}

Index Graph::GetMaxDegree() const {
  Index max_degree = 0;
  for (int node = 0; node < node_count(); ++node) {
    max_degree = std::max(max_degree, offsets_[node + 1] - offsets_[node]);
  }
  return max_degree;
}

}  // namespace hannan
