// Epsilon-Hedge as in Heliou, Cohen and Mertikopoulos, "Learning with bandit feedback in potential
// games":
//   play x = e(t) / K + (1 - e(t)) * softmax(y), draw a, receive u,
//   and set y_a += step(t) * u / x_a.
#include "client/learners/exploring_softmax.h"
#include "common/random.h"

namespace hannan {
namespace {

class EpsilonHedge final : public Player {
 public:
  EpsilonHedge(const Seat& seat, Schedule step, Schedule exploration, Batch scores)
      : step_(std::move(step)),
        exploration_(std::move(exploration)),
        draws_(seat.keys(), Purpose::kAction, 1, seat.replicas),
        weight_history_(seat, 1),
        action_history_(seat, 1),
        scores_(std::move(scores)),
        importance_weights_(MakeReplicaBatch(seat)) {}

  void Act(int round, Actions& actions) override {
    scores_.SampleActions(Min(exploration_(round), 1), draws_.At(round), actions.indices,
                          importance_weights_);
  }

  void Observe(const Actions& played, const Feedback& feedback) override {
    const IndexBatch& a = action_history_.Recall(feedback, played.indices);
    const Batch& importance_weights = weight_history_.Recall(feedback, importance_weights_);
    const double step = step_(feedback.round);
    scores_.AddToScores(a,
                        [&](Index r) { return step * feedback.values[r] * importance_weights[r]; });
  }

  bool Report(Batch& out) const override {
    scores_.ComputeLogStrategy(out);
    return true;
  }

  LearnerCapabilities GetCapabilities() override {
    return {.freeze = [this] { exploration_ = {0, 0}; }};
  }

  void Declare(State& state) override { scores_.Declare(state); }

 private:
  Schedule step_;
  Schedule exploration_;
  UniformStream draws_;
  FeedbackWeights weight_history_;
  History<std::int32_t> action_history_;

  // State.
  ExploringSoftmax scores_;

  // Scratch.
  Batch importance_weights_;  // 1 / x_a.
};

}  // namespace

template <>
PlayerOr Make(const v1::EpsilonHedge& parameters, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kFinite, FeedbackKind::kBandit));
  HANNAN_ASSIGN_OR_RETURN(Schedule step, ReadStep(parameters, {1, 0.75}));
  HANNAN_ASSIGN_OR_RETURN(Schedule exploration,
                          ReadSchedule("exploration", parameters.has_exploration(),
                                       parameters.exploration(), {1, 0.2}));
  HANNAN_ASSIGN_OR_RETURN(Batch scores, ReadScores(parameters.initial_scores(), seat));
  return std::make_unique<EpsilonHedge>(seat, std::move(step), std::move(exploration),
                                        std::move(scores));
}

}  // namespace hannan
