#pragma once

#include "absl/status/statusor.h"
#include "common/learner_factory.h"
#include "hannan/v1/spec.pb.h"
#include "server/engine/games/games.h"

namespace hannan {

// A seat's `start`: the initial state of its learner in each replica.
class InitialState {
 public:
  // `default_state` is the learner's state in one replica of one of the seat's `member_count`
  // players.
  static absl::StatusOr<InitialState> Read(const v1::Start& spec, const GameFiles& files,
                                           const SavedState& default_state, Index member_count);

  // Returns the initial state of the lanes of `seat`, which holds the members from `first_member`
  // on.
  SavedState GetSavedState(const Seat& seat, Index first_member) const;
  // The number of rounds that a stored learner has played: the maximum over its replicas.
  int rounds() const { return rounds_; }

 private:
  absl::Status ReadFile(const InputFile& file, const SavedState& default_state);
  absl::Status AddValues(const std::vector<double>& values);

  v1::Start spec_;
  SavedState arrays_;  // The replicas cycle through these arrays' records.
  int rounds_ = 0;
  Index stored_member_count_ = 1;  // Above 1 if each member has its own records.
};

// Returns InvalidArgumentError unless the game, or each of its states, has a payoff table.
absl::StatusOr<PayoffSummary> SummarizePayoffs(const Game& game, int player);

}  // namespace hannan
