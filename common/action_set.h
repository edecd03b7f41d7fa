#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "common/batch.h"

namespace hannan {

// The actions available to one player. play.proto defines the four kinds.
struct ActionSet {
  enum class Kind : std::uint8_t { kFinite, kBox, kSimplex, kBudget };

  static ActionSet Finite(Index count);
  static ActionSet Box(std::vector<double> lower, std::vector<double> upper);
  static ActionSet Simplex(Index size);
  static ActionSet Budget(Index size, double total);

  bool finite() const { return kind == Kind::kFinite; }
  // Whether a strategy on this set is a vector of probabilities.
  bool uses_probabilities() const { return finite() || kind == Kind::kSimplex; }
  // Returns a description such as "3 actions" or "a box of dimension 2".
  std::string ToString() const;
  bool operator==(const ActionSet&) const = default;

  Kind kind = Kind::kFinite;
  Index size = 0;                    // The number of actions, or of components.
  std::vector<double> lower, upper;  // Bounds of a box.
  double total = 1;                  // Maximum sum of a budget's components.
};

// One round's actions of one player, in every replica.
struct Actions {
  Actions(const ActionSet& set, Index replicas)
      : indices(set.finite() ? 1 : 0, replicas), points(set.finite() ? 0 : set.size, replicas) {}

  // Returns component k of the action as a vector. A finite action is a unit vector.
  double Component(Index k, Index replica) const {
    if (indices.rows() == 0) return points(k, replica);
    return indices[replica] == k ? 1 : 0;
  }

  // Does nothing if `report` is already allocated.
  void AllocateReport(const ActionSet& set) {
    if (report.rows() == 0) report = Batch(set.size, points.replicas());
  }

  IndexBatch indices;  // Used if the set is finite.
  Batch points;        // Used if the set is continuous.
  // The player's self-reported strategy (Action.report in play.proto), valid if `reported`. The
  // batch is allocated at the first report.
  bool reported = false;
  Batch report;
};

// Returns InvalidArgumentError, naming the replica, for an action outside `set` or a bad report.
absl::Status CheckFeasible(const ActionSet& set, const Actions& actions);

// Returns the maximum of <direction, x> over x in `set`, for one replica of `direction`.
double ComputeSupportValue(const ActionSet& set, const Batch& direction, Index replica);
// Writes ComputeSupportValue of every replica to the single row of `out`.
void ComputeSupportValues(const ActionSet& set, const Batch& direction, Batch& out);

// The largest ball inside a continuous set. For a simplex, it lies in the affine hull.
struct Ball {
  std::vector<double> centre;
  double radius = 0;
  Index dimension = 0;
};
Ball LargestBall(const ActionSet& set);

// Returns the largest distance between two points of a continuous set.
double ComputeDiameter(const ActionSet& set);

// Replaces each replica of `x` by its Euclidean projection onto the continuous `set`.
void Project(const ActionSet& set, Batch& x);

}  // namespace hannan
