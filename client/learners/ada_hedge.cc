// AdaHedge as in de Rooij, van Erven, Grunwald and Koolen, "Follow the leader if you can, Hedge if
// you must":
//   play x = softmax(rate * S) with S the summed payoffs and rate = ln K / gap, then add to the gap
//   how far the mix payoff, ln(sum x exp(rate * v)) / rate, lies above the expected one, <x, v>.
#include "client/learners/exponential_weights.h"
#include "client/learners/mixing_player.h"

namespace hannan {
namespace {

class AdaHedge final : public MixingPlayer {
 public:
  explicit AdaHedge(const Seat& seat)
      : MixingPlayer(seat),
        log_action_count_(Log(Max(static_cast<double>(seat.actions.size), 2))),
        has_delayed_context_(seat.max_delay && !seat.context.empty()),
        sums_(seat),
        gap_(MakeReplicaBatch(seat)),
        rate_(gap_),
        expected_(gap_) {}

  void Observe(const Actions& /*played*/, const Feedback& feedback) override {
    if (has_delayed_context_) RecomputeStrategy(feedback.round);
    Dot(strategy(), feedback.values, expected_);
    const auto mix_payoff = sums_.AddPayoffs(rate_, feedback.values);
    ForEach(gap_.size(),
            [&, mix_payoff](Index r) { gap_[r] += Max(mix_payoff(r) - expected_[r], 0); });
  }

  bool Report(Batch& out) const override {
    sums_.ComputeLogStrategy(rate_, out);
    return true;
  }

  void Declare(State& state) override {
    sums_.Declare(state);
    AddNonNegative(state, "gap", gap_);
  }

 private:
  void ComputeStrategy(int /*round*/, Batch& x) override {
    // While the gap is 0 the rate is effectively infinite, which gives follow-the-leader.
    ForEach(gap_.size(), [&](Index r) { rate_[r] = log_action_count_ / Max(gap_[r], 1e-200); });
    sums_.ComputeStrategy(rate_, x);
  }

  double log_action_count_;
  bool has_delayed_context_;

  // State.
  ExponentialWeights sums_;
  Batch gap_;

  // Scratch.
  Batch rate_, expected_;
};

}  // namespace

template <>
PlayerOr Make(const v1::AdaHedge& /*parameters*/, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kFiniteOrSimplex, FeedbackKind::kVector));
  return std::make_unique<AdaHedge>(seat);
}

}  // namespace hannan
