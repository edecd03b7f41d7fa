#include "server/engine/plan/warm_start.h"

#include "common/kernels/kernels.h"
#include "common/random.h"

namespace hannan {
namespace {

class WarmStartPlayer : public Actor {
 public:
  WarmStartPlayer(std::unique_ptr<Player> learner, const Seat& seat, int earlier_round_count)
      : learner_(std::move(learner)),
        earlier_round_count_(earlier_round_count),
        source_rounds_(1, seat.replicas.count) {}

  void See(const Context& context) override { learner_->See(context); }
  void Act(int round, Actions& actions) override {
    learner_->Act(earlier_round_count_ + round, actions);
  }
  bool Report(Batch& out) const override { return learner_->Report(out); }

  void Observe(const Actions& played, const Feedback& feedback) override {
    Feedback shifted = feedback;
    shifted.round += earlier_round_count_;
    if (feedback.source_rounds != nullptr) {
      std::ranges::transform(
          feedback.source_rounds->cells(), source_rounds_.data(),
          [this](int source) { return source == 0 ? 0 : earlier_round_count_ + source; });
      shifted.source_rounds = &source_rounds_;
    }
    learner_->Observe(played, shifted);
  }

 protected:
  std::unique_ptr<Player> learner_;
  int earlier_round_count_;

 private:
  IndexBatch source_rounds_;
};

class FrozenStrategy final : public WarmStartPlayer {
 public:
  FrozenStrategy(std::unique_ptr<Player> learner, const Seat& seat, int earlier_round_count)
      : WarmStartPlayer(std::move(learner), seat, earlier_round_count),
        set_(seat.actions),
        draws_(seat.keys(), Purpose::kAction, 1, seat.replicas),
        strategy_(set_.size, seat.replicas.count) {}

  void Act(int round, Actions& actions) override {
    learner_->Act(earlier_round_count_ + 1, actions);
    if (!learner_->Report(strategy_)) return;
    if (set_.uses_probabilities()) Exp(strategy_, strategy_);
    if (set_.finite()) return SampleCategorical(strategy_, draws_.At(round), actions.indices);
    actions.points = strategy_;
  }

  void Observe(const Actions& /*played*/, const Feedback& /*feedback*/) override {}

 private:
  ActionSet set_;
  UniformStream draws_;
  Batch strategy_;
};

}  // namespace

std::unique_ptr<Actor> ApplyWarmStart(std::unique_ptr<Player> learner, const Seat& seat,
                                      int earlier_round_count, bool frozen) {
  const LearnerCapabilities capabilities = learner->GetCapabilities();
  if (frozen && capabilities.freeze) capabilities.freeze();
  if (frozen && !capabilities.reacts_when_frozen) {
    return std::make_unique<FrozenStrategy>(std::move(learner), seat, earlier_round_count);
  }
  if (earlier_round_count == 0) return learner;
  return std::make_unique<WarmStartPlayer>(std::move(learner), seat, earlier_round_count);
}

}  // namespace hannan
