// A variant of adaptive_bandit for gradients that are small relative to the noise. In the notation
// of probing_player.h, on the n-th payoff:
//   w         = max(0, noise - 0.3) max(0, 1 - 20 h)
//   retention = max(0, 1 - 1 / (n min(1, 4 w)))
//   y         = x + retention excess + 1.5 D h max(share, noise^2 / 4) residual z
//   share     = 1.15 sqrt(h noise) (1 + 10 w) / (1 + 25 |excess / D|^2), clamped to [h, 1]
//   x         = Project(y), and excess = y - x
// A deviation that is still near its maximum after 400 payoffs is attributed to external noise, so
// the noise weight w widens the probes. The excess that the projection removes is retained, and
// decays like 1/n as in dual averaging. It is evidence that the optimum is on the boundary: x
// leaves only after later steps cancel it, and probes narrow as it grows. Once the deviation has
// fallen, w is 0 and no excess is retained.
#include <cmath>

#include "client/learners/probing_player.h"

namespace hannan {
namespace {

class ProbingGradient final : public ProbingPlayer {
 public:
  explicit ProbingGradient(const Seat& seat)
      : ProbingPlayer(seat),
        excess_(MakeActionBatch(seat)),
        displacement_(excess_),
        excess_norm_sq_(MakeReplicaBatch(seat)),
        gain_(excess_norm_sq_),
        retention_(excess_norm_sq_) {}

  void Observe(const Actions& /*played*/, const Feedback& feedback) override {
    ForEachCell(displacement_, [&](Index k, Index r) {
      displacement_(k, r) = DivideOrZero(excess_(k, r), diameter(k));
    });
    Dot(displacement_, displacement_, excess_norm_sq_);
    const Batch& direction =
        UpdateStatistics(feedback, [&](Index r, const PayoffStatistics& statistics, double share) {
          const auto [arrived, h, residual, noise] = statistics;
          const double noise_weight = Max(noise - 0.3, 0) * Max(1 - 20 * h, 0);
          gain_[r] = 1.5 * arrived * h * Max(share, noise * noise / 4) * residual;
          retention_[r] = 1 - arrived * h * h / Clamp(4 * noise_weight, h * h, 1);
          const double widening = (1 + 10 * noise_weight) / (1 + 25 * excess_norm_sq_[r]);
          return Clamp(1.15 * std::sqrt(h * noise) * widening, h, 1);
        });
    const Batch& x = pivot().point();
    ForEachCell(displacement_, [&](Index k, Index r) {
      displacement_(k, r) = retention_[r] * excess_(k, r) + gain_[r] * direction(k, r);
      excess_(k, r) = x(k, r) + displacement_(k, r);
    });
    pivot().Step({1, displacement_});
    ForEach(excess_.size(), [&](Index i) { excess_[i] -= x[i]; });
  }

  void Declare(State& state) override {
    ProbingPlayer::Declare(state);
    state.Add("excess", excess_);
  }

 private:
  // State.
  Batch excess_;

  // Scratch.
  Batch displacement_, excess_norm_sq_, gain_, retention_;
};

}  // namespace

template <>
PlayerOr Make(const v1::ProbingGradient& /*parameters*/, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kContinuous, FeedbackKind::kBandit));
  return std::make_unique<ProbingGradient>(seat);
}

}  // namespace hannan
