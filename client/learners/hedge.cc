// Hedge as in Cohen, Heliou and Mertikopoulos, "Hedging under uncertainty":
//   play x = softmax(y), receive a payoff vector v, and set y += step(t) * v.
#include "client/learners/mixing_player.h"

namespace hannan {
namespace {

class Hedge final : public MixingPlayer {
 public:
  Hedge(const Seat& seat, Schedule step, Batch scores)
      : MixingPlayer(seat),
        step_(std::move(step)),
        scores_(std::move(scores)),
        totals_(MakeReplicaBatch(seat)),
        weights_(scores_.rows(), scores_.replicas()) {}

  void Act(int round, Actions& actions) override {
    if (actions.indices.rows() == 0) return MixingPlayer::Act(round, actions);
    // The update does not use x, so sampling can skip the normalisation.
    SampleSoftmax(scores_, draws(round), weights_, actions.indices);
  }

  void Observe(const Actions& /*played*/, const Feedback& feedback) override {
    Axpy(step_(feedback.round), feedback.values, scores_);
  }

  bool Report(Batch& out) const override {
    LogSoftmax(scores_, out);
    return true;
  }

  void Declare(State& state) override { state.Add("scores", scores_); }

 private:
  void ComputeStrategy(int /*round*/, Batch& x) override { Softmax(scores_, x, totals_); }

  Schedule step_;

  // State.
  Batch scores_;

  // Scratch.
  Batch totals_;
  BasicBatch<float> weights_;
};

}  // namespace

template <>
PlayerOr Make(const v1::Hedge& parameters, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kFiniteOrSimplex, FeedbackKind::kVector));
  HANNAN_ASSIGN_OR_RETURN(Schedule step, ReadStep(parameters, {1, default_power::kHedgeStep}));
  HANNAN_ASSIGN_OR_RETURN(Batch scores, ReadScores(parameters.initial_scores(), seat));
  return std::make_unique<Hedge>(seat, std::move(step), std::move(scores));
}

}  // namespace hannan
