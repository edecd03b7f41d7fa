#pragma once

#include <optional>
#include <vector>

#include "server/engine/model/table.h"

namespace hannan {

// A strictly dominated action: see Dominance in inspection.proto.
struct Elimination {
  int pass = 0;
  int player = 0;
  Index action = 0;
  std::optional<Index> by_action;
  double action_gap = 0;
  std::vector<double> by_mixture;
  double gap = 0;
};

struct Dominance {
  std::vector<Elimination> eliminated;
  std::vector<std::vector<Index>> survivors;  // Per player, in ascending order.
  bool complete = true;                       // False if max_comparisons was reached.
};

struct DominanceOptions {
  bool test_mixtures;
  double max_comparisons;
};
inline constexpr DominanceOptions kQuickPureDominance{false, 2e7};
inline constexpr DominanceOptions kQuickDominance{true, 2e7};
inline constexpr DominanceOptions kFullDominance{true, 1e10};

// Iterated elimination of strictly dominated actions. Each pass removes the dominated actions of
// all players simultaneously.
Dominance EliminateDominatedActions(const Table& table, DominanceOptions options);

}  // namespace hannan
