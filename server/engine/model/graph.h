#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "common/batch.h"

namespace hannan {

struct Edge {
  std::int32_t source, target;
};

// A directed graph in compressed sparse row form. An undirected edge is an arc in each direction.
class Graph {
 public:
  // `weights` has an entry for each edge, or
  // is empty if all are 1. The result does not depend on the order of the edges.
  Graph(int node_count, std::span<const Edge> edges, std::span<const double> weights,
        bool directed);

  int node_count() const { return static_cast<int>(offsets_.size() - 1); }
  Index edge_count() const { return std::ssize(targets_) / (directed_ ? 1 : 2); }
  bool directed() const { return directed_; }
  bool weighted() const { return !weights_.empty(); }

  // The arcs from node i have the indices offsets()[i] to offsets()[i + 1] - 1, by ascending
  // target.
  const std::vector<Index>& offsets() const { return offsets_; }
  const std::vector<std::int32_t>& targets() const { return targets_; }
  double weight(Index arc) const { return weighted() ? weights_[arc] : 1; }

  // Calls visit(target, weight) for each arc from `node`.
  template <class Visit>
  void ForEachNeighbor(Index node, const Visit& visit) const {
    for (Index arc = offsets_[node]; arc < offsets_[node + 1]; ++arc) {
      visit(targets_[arc], weight(arc));
    }
  }

  Index GetMaxDegree() const;

 private:
  bool directed_;
  std::vector<Index> offsets_;
  std::vector<std::int32_t> targets_;
  std::vector<double> weights_;
};

}  // namespace hannan
