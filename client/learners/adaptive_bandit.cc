// One-point gradient ascent, in the notation of probing_player.h. On each payoff:
//   x     = Project(x + 1.5 D h max(share, noise^2 / 4) residual z)
//   share = 1.15 sqrt(h noise), kept within [h, 1]
// So the radius shrinks like n^-1/2 when payoffs are exact and like n^-1/4 when they are noisy. The
// step is proportional to it, like a 1/n step on the usual one-point estimate. The step's lower
// bound keeps regret sublinear for linear payoffs.
#include <cmath>

#include "client/learners/probing_player.h"

namespace hannan {
namespace {

class AdaptiveBandit final : public ProbingPlayer {
 public:
  explicit AdaptiveBandit(const Seat& seat) : ProbingPlayer(seat), gain_(MakeReplicaBatch(seat)) {}

  void Observe(const Actions& /*played*/, const Feedback& feedback) override {
    const Batch& direction =
        UpdateStatistics(feedback, [&](Index r, const PayoffStatistics& statistics, double share) {
          const auto [arrived, h, residual, noise] = statistics;
          gain_[r] = arrived * h * Max(share, noise * noise / 4) * residual;
          return Clamp(1.15 * std::sqrt(h * noise), h, 1);
        });
    pivot().Step({1.5, direction, &gain_});
  }

 private:
  Batch gain_;  // Scratch.
};

}  // namespace

template <>
PlayerOr Make(const v1::AdaptiveBandit& /*parameters*/, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kContinuous, FeedbackKind::kBandit));
  return std::make_unique<AdaptiveBandit>(seat);
}

}  // namespace hannan
