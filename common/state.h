#pragma once

#include <functional>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "common/batch.h"

namespace hannan {

// A copy of one array of a learner's state, replica first.
struct StateArray {
  // Returns the number of cells per replica.
  Index width() const {
    return std::reduce(shape.begin(), shape.end(), Index{1}, std::multiplies());
  }
  Index replicas() const { return std::ssize(cells) / width(); }
  std::span<double> replica_cells(Index replica) {
    return std::span(cells).subspan(replica * width(), width());
  }
  std::span<const double> replica_cells(Index replica) const {
    return std::span(cells).subspan(replica * width(), width());
  }

  std::string name;
  std::vector<Index> shape;  // Without the replica axis.
  std::vector<double> cells;
};

// The arrays of a learner's state. A spec's `start` sets the first array by default. Three names
// have the same meaning in every learner:
//   policy    the greedy action after each profile; the last player's action varies fastest
//   last      the index of the most recent profile
//   discount  the discount factor of future payoffs
using SavedState = std::vector<StateArray>;

// Returns the array called `name`, or nullptr.
const StateArray* FindArray(const SavedState& state, std::string_view name);

// The data that a learner or a metric keeps between rounds: named arrays with a column for each
// replica. It points into its owner, which must outlive it.
class State {
 public:
  struct Array {
    std::string name;
    Batch* batch;
  };

  // Consecutive batches with the same name are saved as one array with an additional axis.
  void Add(std::string name, Batch& batch) { arrays_.push_back({std::move(name), &batch}); }
  const std::vector<Array>& arrays() const { return arrays_; }

  using SaveHook = std::function<void(const ReplicaIndices& replicas, SavedState& saved)>;
  using LoadHook = std::function<void(const SavedState& loaded)>;
  // `hook` runs at the end of Save, and adds arrays that are derived or stored in another layout.
  void OnSave(SaveHook hook) { save_hooks_.push_back(std::move(hook)); }
  // `hook` runs at the end of Load. It makes the arrays valid, and computes any not loaded.
  void OnLoad(LoadHook hook) { load_hooks_.push_back(std::move(hook)); }

  SavedState Save(const ReplicaIndices& replicas) const;
  // `loaded` is a subset of the arrays that Save returns, with the same shapes.
  void Load(const SavedState& loaded) const;

 private:
  std::vector<Array> arrays_;
  std::vector<SaveHook> save_hooks_;
  std::vector<LoadHook> load_hooks_;
};

template <class Owner>
State StateOf(Owner& owner) {
  State state;
  owner.Declare(state);
  return state;
}

// Stores a copy of a State for each level of a finite context. The owner's arrays hold the copy of
// each replica's active level.
class StateBank {
 public:
  // Initialises every level with the current values of `state`.
  StateBank(State state, Index level_count, Index replica_count);

  // Stores the owner's arrays, and loads the copy of level `levels[r]` in each replica r. It does
  // not allocate, and its cost is independent of the number of levels.
  void Switch(const IndexBatch& levels);

  double GetBytesPerReplica() const { return 8.0 * static_cast<double>(level_count_ * width_); }

 private:
  State state_;
  Index level_count_;
  Index width_ = 0;  // The length of a record: the total row count of the arrays.
  Batch records_;    // A row for each replica and level.
  IndexBatch active_levels_;
  std::vector<double*> active_records_;  // For each replica, the record of its active level.
};

}  // namespace hannan
