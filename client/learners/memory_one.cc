// Strategies for the prisoner's dilemma that remember one round, as in Nowak and Sigmund, "A
// strategy of win-stay, lose-shift that outperforms tit-for-tat". They respond to the executed
// actions, after any action error.
#include <array>

#include "client/learners/mixing_player.h"

namespace hannan {
namespace {

class MemoryOne final : public MixingPlayer {
 public:
  struct Strategy {
    std::array<double, 4> after;  // The probability of cooperating after CC, CD, DC and DD.
    double first = 1;
    // Once that probability is 0, it stays 0, even if an action error has played C.
    bool defects_forever = false;
  };

  MemoryOne(const Seat& seat, Strategy strategy)
      : MixingPlayer(seat),
        player_(seat.GetProfileIndex()),
        strategy_(strategy),
        cooperate_(MakeReplicaBatch(seat, strategy.first)) {}

  LearnerCapabilities GetCapabilities() override {
    return {.handles_context = true, .reacts_when_frozen = true};
  }

  void Observe(const Actions& /*played*/, const Feedback& feedback) override {
    const IndexBatch& player_actions = (*feedback.profile)[player_].indices;
    const IndexBatch& rival_actions = (*feedback.profile)[1 - player_].indices;
    for (Index r = 0; r < player_actions.size(); ++r) {
      if (strategy_.defects_forever && cooperate_[r] <= 0) continue;
      cooperate_[r] = strategy_.after[2 * player_actions[r] + rival_actions[r]];
    }
  }

  void Declare(State& state) override { state.Add("cooperate", cooperate_); }

 private:
  void ComputeStrategy(int /*round*/, Batch& x) override {
    ForEach(cooperate_.size(), [&](Index r) {
      x(0, r) = Clamp(cooperate_[r], 0, 1);
      x(1, r) = 1 - x(0, r);
    });
  }

  int player_;
  Strategy strategy_;
  Batch cooperate_;  // The probability of cooperating in the next round.
};

PlayerOr MakeMemoryOne(const Seat& seat, MemoryOne::Strategy strategy) {
  const ActionSet binary_set = ActionSet::Finite(2);
  if (seat.actions != binary_set ||
      !std::ranges::equal(seat.revealed, std::array{binary_set, binary_set}) ||
      seat.GetProfileIndex() > 1) {
    return absl::UnimplementedError(
        "needs two players with two actions each, and `feedback: {reveal_actions: true}`");
  }
  return std::make_unique<MemoryOne>(seat, strategy);
}

}  // namespace

template <>
PlayerOr Make(const v1::MemoryOne& parameters, const Seat& seat) {
  const auto& probabilities = parameters.cooperate();
  HANNAN_RETURN_IF_ERROR(CheckLength("cooperate", probabilities.size(), 4, "of CC, CD, DC and DD"));
  for (int k = 0; k < 4; ++k) {
    HANNAN_RETURN_IF_ERROR(CheckRange(MakeElementPath("cooperate", k), probabilities[k], 0, 1));
  }
  const double first = parameters.has_first() ? parameters.first() : 1;
  HANNAN_RETURN_IF_ERROR(CheckRange("first", first, 0, 1));
  return MakeMemoryOne(
      seat, {{probabilities[0], probabilities[1], probabilities[2], probabilities[3]}, first});
}

template <>
PlayerOr Make(const v1::TitForTat& /*parameters*/, const Seat& seat) {
  return MakeMemoryOne(seat, {.after = {1, 0, 1, 0}});
}

template <>
PlayerOr Make(const v1::GrimTrigger& /*parameters*/, const Seat& seat) {
  return MakeMemoryOne(seat, {.after = {1, 0, 1, 0}, .defects_forever = true});
}

template <>
PlayerOr Make(const v1::WinStayLoseShift& /*parameters*/, const Seat& seat) {
  return MakeMemoryOne(seat, {.after = {1, 0, 0, 1}});
}

}  // namespace hannan
