// Optimistic Hedge as in Syrgkanis, Agarwal, Luo and Schapire, "Fast convergence of regularized
// learning in games": play x = softmax(step(t) * (S + v)), with S the sum of the vectors so far and
// v the latest, which thus counts twice.
#include "client/learners/latest_vector.h"
#include "client/learners/mixing_player.h"

namespace hannan {
namespace {

class OptimisticHedge final : public MixingPlayer {
 public:
  OptimisticHedge(const Seat& seat, Schedule step)
      : MixingPlayer(seat),
        step_(std::move(step)),
        latest_(seat),
        sums_(MakeActionBatch(seat)),
        scores_(sums_),
        totals_(MakeReplicaBatch(seat)) {}

  void Observe(const Actions& /*played*/, const Feedback& feedback) override {
    Axpy(1, feedback.values, sums_);
    latest_.Update(feedback);
  }

  bool Report(Batch& out) const override {
    LogSoftmax(scores_, out);
    return true;
  }

  void Declare(State& state) override {
    state.Add("sums", sums_);
    latest_.Declare(state);
  }

 private:
  void ComputeStrategy(int round, Batch& x) override {
    ForEach(x.size(), [&, step = step_(round)](Index i) {
      scores_[i] = step * (sums_[i] + latest_.get()[i]);
    });
    Softmax(scores_, x, totals_);
  }

  Schedule step_;
  LatestVector latest_;
  Batch sums_, scores_, totals_;
};

}  // namespace

template <>
PlayerOr Make(const v1::OptimisticHedge& parameters, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kFiniteOrSimplex, FeedbackKind::kVector));
  HANNAN_ASSIGN_OR_RETURN(Schedule step, ReadStep(parameters, {1, 0.5}));
  return std::make_unique<OptimisticHedge>(seat, std::move(step));
}

}  // namespace hannan
