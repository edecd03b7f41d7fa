// Epsilon-greedy: play uniformly with probability e(t), and otherwise the action of highest mean.
#include "client/learners/index_player.h"

namespace hannan {
namespace {

class EpsilonGreedy final : public IndexPlayer {
 public:
  EpsilonGreedy(const Seat& seat, Schedule exploration)
      : IndexPlayer(seat), exploration_(std::move(exploration)) {}

 private:
  void ComputeExploringStrategy(int round, Batch& x) override {
    x = means();
    ConvertToArgmaxStrategy(x);
    const double epsilon = Min(exploration_(round), 1);
    const double floor = epsilon / static_cast<double>(x.rows());
    ForEach(x.size(), [&, epsilon, floor](Index i) { x[i] = floor + (1 - epsilon) * x[i]; });
  }

  Schedule exploration_;
};

}  // namespace

template <>
PlayerOr Make(const v1::EpsilonGreedy& parameters, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kFinite, FeedbackKind::kBandit));
  HANNAN_ASSIGN_OR_RETURN(Schedule exploration,
                          ReadSchedule("exploration", parameters.has_exploration(),
                                       parameters.exploration(), {0.1, 0}));
  return std::make_unique<EpsilonGreedy>(seat, std::move(exploration));
}

}  // namespace hannan
