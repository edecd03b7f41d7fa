#pragma once

#include <vector>

#include "client/learners/q_table.h"
#include "common/random.h"

namespace hannan {

// Returns the indices of Seat::revealed, from the most to the least significant in a profile's
// index. In a population the seat's own comes first, so that a state means the same in every seat.
inline std::vector<int> GetProfileOrder(const Seat& seat) {
  std::vector<int> order(seat.revealed.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_partition(order, [&](int i) { return i == seat.profile_index; });
  return order;
}

// The Q-learning state of each replica: level * profile_count + profile, where `level` is the
// context's level and `profile` is the index of the last profile of actions. `profile` starts at a
// random value, and is always 0 if actions are not revealed.
class LastProfile {
 public:
  LastProfile(const Seat& seat, Index profile_count)
      : order_(GetProfileOrder(seat)),
        has_context_(!seat.context.empty()),
        profile_count_(static_cast<std::int32_t>(profile_count)),
        history_(seat, kRowCount),
        current_(kRowCount, seat.replicas.count) {
    for (const int i : order_) {
      action_counts_.push_back(static_cast<std::int32_t>(seat.revealed[i].size));
    }
    UniformStream initial_draws(seat.keys(), Purpose::kDirection, 1, seat.replicas);
    for (Index r = 0; r < current_.replicas(); ++r) {
      current_(kTo, r) =
          static_cast<std::int32_t>(initial_draws.At(1)[r] * static_cast<double>(profile_count));
    }
  }

  const std::int32_t* states() const { return &current_(kTo, 0); }

  // Returns the state without the context's level.
  std::int32_t profile(Index r) const { return current_(kTo, r) % profile_count_; }
  void SetProfile(Index r, double profile) {
    current_(kTo, r) +=
        static_cast<std::int32_t>(Clamp(profile, 0, profile_count_ - 1)) - this->profile(r);
  }

  void SetContextLevels(const IndexBatch& levels) {
    for (Index r = 0; r < levels.size(); ++r) {
      current_(kTo, r) = profile(r) + levels[r] * profile_count_;
    }
  }

  // Must be called in every round. Sets the state from the round's profile and the next context.
  // Returns the transition of the feedback's source round, which is earlier if it was delayed.
  QTable::Transition Advance(const Actions& played, const Feedback& feedback) {
    ForEach(current_.replicas(),
            [from = &current_(kFrom, 0), action = &current_(kAction, 0), to = &current_(kTo, 0),
             played_actions = played.indices.data(),
             first_actions = action_counts_.empty()
                                 ? states()
                                 : (*feedback.profile)[order_[0]].indices.data()](Index r) {
              from[r] = to[r];
              action[r] = played_actions[r];
              to[r] = first_actions[r];
            });
    for (std::size_t i = 1; i < action_counts_.size(); ++i) {
      ForEach(current_.replicas(), [to = &current_(kTo, 0),
                                    player_actions = (*feedback.profile)[order_[i]].indices.data(),
                                    action_count = action_counts_[i]](Index r) {
        to[r] = to[r] * action_count + player_actions[r];
      });
    }
    if (has_context_ && feedback.next_context != nullptr) {
      SetContextLevels(feedback.next_context->indices);
    }
    const IndexBatch& recalled = history_.Recall(feedback, current_);
    return {&recalled(kFrom, 0), &recalled(kAction, 0), &recalled(kTo, 0)};
  }

 private:
  static constexpr Index kFrom = 0, kAction = 1, kTo = 2, kRowCount = 3;

  std::vector<int> order_;
  std::vector<std::int32_t> action_counts_;  // One for each entry of order_.
  bool has_context_;
  std::int32_t profile_count_;
  History<std::int32_t> history_;
  IndexBatch current_;  // Row kTo is state, and the others are scratch.
};

}  // namespace hannan
