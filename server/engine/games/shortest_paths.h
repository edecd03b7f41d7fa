#pragma once

#include <vector>

#include "common/batch.h"
#include "server/engine/formats/tntp.h"

namespace hannan {

// Dijkstra's algorithm on a road network, with buffers that serve one search after another.
class ShortestPaths {
 public:
  // `network` must outlive this object.
  explicit ShortestPaths(const Network& network);

  // `times` has a row for each link.
  void SetTimes(const Batch& times, Index replica);
  void Search(int origin);

  // These two describe the last search. The origin and any unreachable node have the link -1.
  double distance(int node) const { return distances_[node]; }
  int last_link(int node) const { return last_links_[node]; }

 private:
  struct Arc {
    double time;
    int to, link;
  };
  // A distance's bits above a node's number: it orders like the pair, and compares without a
  // branch.
  using HeapKey = __uint128_t;

  const Network& network_;
  std::vector<Index> first_arcs_;  // For each node, and one more.
  std::vector<Arc> arcs_;
  std::vector<double> distances_;
  std::vector<int> last_links_;
  std::vector<HeapKey> heap_;
};

}  // namespace hannan
