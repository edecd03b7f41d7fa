#pragma once

#include <bit>
#include <cmath>
#include <vector>

#include "client/learners/rule.h"

namespace hannan {

// The values Q(s, a) of each replica. It caches each state's maximum and an upper bound on its
// other values, and rescans a state only when its greedy action may have changed.
class QTable {
 public:
  // For each replica: a state, the action played in it, and the state reached.
  struct Transition {
    const std::int32_t* from;
    const std::int32_t* action;
    const std::int32_t* to;
  };

  // Every state starts with the values `initial_values`, one for each action.
  QTable(const Seat& seat, Index state_count, const std::vector<double>& initial_values)
      : state_count_(state_count),
        action_count_(seat.actions.size),
        q_(seat.replicas.count * state_count, GetPaddedLength(action_count_), -HUGE_VAL),
        maxima_(q_.rows()),
        greedy_(1, seat.replicas.count),
        policy_change_rounds_(greedy_),
        stale_replicas_(seat.replicas.count),
        rows_(stale_replicas_),
        new_maxima_(stale_replicas_.size()) {
    for (Index row = 0; row < q_.rows(); ++row) {
      std::ranges::copy(initial_values, q_.row(row).begin());
    }
    RecomputeAllMaxima();
    greedy_.Fill(maxima_[0].index);
  }

  // Returns max Q(state, .) in replica r.
  double GetMaxValue(Index state, Index r) const { return maxima_[GetRowIndex(state, r)].value; }

  // The first action of highest value in the state that each replica is in.
  const IndexBatch& greedy() const { return greedy_; }

  // Sets the current state of each replica, which greedy() refers to.
  void SetStates(const std::int32_t* states) {
    for (Index r = 0; r < greedy_.size(); ++r) {
      greedy_[r] = maxima_[GetRowIndex(states[r], r)].index;
    }
  }

  // The last round in which some state's greedy action changed.
  const IndexBatch& policy_change_rounds() const { return policy_change_rounds_; }

  // In each replica r, Q(from, action) becomes update(Q(from, action), max Q(to, .), r). The
  // replica is then in the state `to`.
  template <class Update>
  void UpdatePlayedAction(int round, const ReplicaIndices& replicas, Transition transition,
                          Update update) {
    const Index state_count = state_count_;
    const Index width = q_.replicas();
    double* const q = q_.data();
    RowMax* const maxima = maxima_.data();
    std::int32_t* const greedy = greedy_.data();
    std::size_t stale_count = 0;
    // Replicas with a stale maximum are collected in a bit mask, because a store whose address
    // depends on the comparison would stall the loop.
    for (std::size_t first = 0; first < replicas.size(); first += 64) {
      std::uint64_t stale_mask = 0;
      const auto chunk =
          std::span(replicas).subspan(first, std::min<std::size_t>(64, replicas.size() - first));
      for (const Index r : chunk) {
        const Index row = r * state_count + transition.from[r];
        const RowMax& next = maxima[r * state_count + transition.to[r]];
        RowMax& maximum = maxima[row];
        double max_value = maximum.value;
        double second_value = maximum.second_value;
        if (transition.action[r] == maximum.index) [[likely]] {
          maximum.value = max_value = update(max_value, next.value, r);
        } else {
          double& q_value = q[row * width + transition.action[r]];
          q_value = update(q_value, next.value, r);
          maximum.second_value = second_value = Max(second_value, q_value);
        }
        greedy[r] = next.index;
        stale_mask = 2 * stale_mask + (max_value <= second_value ? 1 : 0);
      }
      for (; stale_mask != 0; stale_mask &= stale_mask - 1) {
        const Index r = stale_replicas_[stale_count++] =
            chunk.rbegin()[std::countr_zero(stale_mask)];
        const Index row = r * state_count + transition.from[r];
        q[row * width + maxima[row].index] = maxima[row].value;
      }
    }
    RecomputeMaxima(round, {stale_replicas_.data(), stale_count}, transition);
  }

  // Like UpdatePlayedAction, but update(values, r) rewrites all of Q(from, .).
  template <class Update>
  void UpdateAllActions(int round, const ReplicaIndices& replicas, Transition transition,
                        Update update) {
    for (const Index r : replicas) update(q_.row(GetRowIndex(transition.from[r], r)), r);
    RecomputeMaxima(round, replicas, transition);
  }

  // Returns the arrays `q` and `policy`.
  SavedState Save(const ReplicaIndices& replicas) const {
    SavedState saved = {{"q", {state_count_, action_count_}}, {"policy", {state_count_}}};
    saved[0].cells.reserve(replicas.size() * saved[0].width());
    for (const Index r : replicas) {
      for (Index row = GetRowIndex(0, r); row < GetRowIndex(state_count_, r); ++row) {
        saved[0].cells.insert(saved[0].cells.end(), &q_(row, 0), &q_(row, 0) + action_count_);
        saved[0].cells.end()[maxima_[row].index - action_count_] = maxima_[row].value;
        saved[1].cells.push_back(maxima_[row].index);
      }
    }
    return saved;
  }

  void Load(const StateArray& q) {
    for (Index row = 0; row < q_.rows(); ++row) {
      std::copy_n(&q.cells[row * action_count_], action_count_, &q_(row, 0));
    }
    RecomputeAllMaxima();
  }

  double GetBytesPerReplica() const {
    return static_cast<double>(state_count_ * (q_.replicas() * sizeof(double) + sizeof(RowMax)));
  }

 private:
  // Replicas visit different states, so a row holds the values of one state in one replica.
  Index GetRowIndex(Index state, Index r) const { return r * state_count_ + state; }

  void RecomputeAllMaxima() { FindRowMaxima(q_, MakeIndexRange(q_.rows()), maxima_.data()); }

  // Rescans the state `transition.from` of each of `replicas`.
  void RecomputeMaxima(int round, std::span<const Index> replicas, Transition transition) {
    const std::size_t count = replicas.size();
    for (std::size_t i = 0; i < count; ++i) {
      rows_[i] = GetRowIndex(transition.from[replicas[i]], replicas[i]);
    }
    FindRowMaxima(q_, {rows_.data(), count}, new_maxima_.data());
    for (std::size_t i = 0; i < count; ++i) {
      const Index r = replicas[i];
      RowMax& maximum = maxima_[rows_[i]];
      policy_change_rounds_[r] =
          std::max(policy_change_rounds_[r], round * (new_maxima_[i].index != maximum.index));
      maximum.value = new_maxima_[i].value;
      maximum.second_value = new_maxima_[i].second_value;
      maximum.index = new_maxima_[i].index;
      greedy_[r] = maxima_[GetRowIndex(transition.to[r], r)].index;
    }
  }

  Index state_count_, action_count_;

  // State.
  Batch q_;
  // One for each row. `second_value` is an upper bound. UpdatePlayedAction writes the greedy
  // action's value only here, so its cell in `q_` may be out of date.
  std::vector<RowMax> maxima_;
  IndexBatch greedy_, policy_change_rounds_;

  // Scratch.
  std::vector<Index> stale_replicas_, rows_;
  std::vector<RowMax> new_maxima_;
};

}  // namespace hannan
