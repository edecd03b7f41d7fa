// UCB1 as in Auer, Cesa-Bianchi and Fischer, "Finite-time analysis of the multiarmed bandit
// problem": after n payoffs, n_k of them from action k, play the highest
//   mean_k + scale * sqrt(2 ln n / n_k).
#include <cmath>

#include "client/learners/index_player.h"

namespace hannan {
namespace {

class Ucb final : public IndexPlayer {
 public:
  Ucb(const Seat& seat, double scale)
      : IndexPlayer(seat), scale_(scale), log_count_(MakeReplicaBatch(seat)) {}

 private:
  void ComputeExploringStrategy(int /*round*/, Batch& x) override {
    SumRows(counts(), log_count_);
    Log(log_count_, log_count_);
    ForEachCell(x, [&](Index k, Index r) {
      x(k, r) = means()(k, r) +
                scale_ * std::sqrt(DivideOrZero(2 * Max(log_count_[r], 0), counts()(k, r)));
    });
    ConvertToArgmaxStrategy(x);
  }

  double scale_;
  Batch log_count_;  // Scratch: ln n.
};

}  // namespace

template <>
PlayerOr Make(const v1::Ucb& parameters, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kFinite, FeedbackKind::kBandit));
  const double scale = parameters.has_scale() ? parameters.scale() : 1;
  HANNAN_RETURN_IF_ERROR(CheckPositive("scale", scale));
  return std::make_unique<Ucb>(seat, scale);
}

}  // namespace hannan
