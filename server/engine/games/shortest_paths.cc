#include "server/engine/games/shortest_paths.h"

#include <bit>
#include <cmath>

namespace hannan {

ShortestPaths::ShortestPaths(const Network& network)
    : network_(network), first_arcs_(network.nodes + 2) {
  for (int e = 0; e < std::ssize(network.links); ++e) {
    arcs_.push_back({0, network.links[e].to, e});
    ++first_arcs_[network.links[e].from + 1];
  }
  std::partial_sum(first_arcs_.begin(), first_arcs_.end(), first_arcs_.begin());
  std::ranges::stable_sort(arcs_, {}, [&](const Arc& arc) { return network.links[arc.link].from; });
}

void ShortestPaths::SetTimes(const Batch& times, Index replica) {
  for (Arc& arc : arcs_) arc.time = times(arc.link, replica);
}

void ShortestPaths::Search(int origin) {
  distances_.assign(network_.nodes + 1, HUGE_VAL);
  last_links_.assign(network_.nodes + 1, -1);
  distances_[origin] = 0;
  heap_ = {static_cast<HeapKey>(origin)};
  while (!heap_.empty()) {
    std::ranges::pop_heap(heap_, std::greater<>());
    const auto node = static_cast<int>(heap_.back());
    const auto time = std::bit_cast<double>(static_cast<std::uint64_t>(heap_.back() >> 64));
    heap_.pop_back();
    if (time > distances_[node]) continue;
    for (Index a = first_arcs_[node]; a < first_arcs_[node + 1]; ++a) {
      const Arc& arc = arcs_[a];
      const double arrival = time + arc.time;
      if (arrival >= distances_[arc.to]) continue;
      distances_[arc.to] = arrival;
      last_links_[arc.to] = arc.link;
      // No route passes through a zone, or through a node whose only link leads back.
      const bool is_dead_end = first_arcs_[arc.to + 1] - first_arcs_[arc.to] == 1 &&
                               arcs_[first_arcs_[arc.to]].to == node;
      if (arc.to < network_.first_through_node || is_dead_end) continue;
      heap_.push_back(HeapKey{std::bit_cast<std::uint64_t>(arrival)} << 64 |
                      static_cast<HeapKey>(arc.to));
      std::ranges::push_heap(heap_, std::greater<>());
    }
  }
}

}  // namespace hannan
