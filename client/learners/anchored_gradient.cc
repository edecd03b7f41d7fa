// Projected gradient ascent, pulled towards its running average (the anchor), which damps cycling:
//   x = Project(x + h (D g / change - pull (x - anchor))),  anchor += kAnchorRate h (x - anchor).
// D is the set's diameter, g the clipped gradient, and `change` the typical change of g in a round.
// h decreases and `pull` increases with the effective number n of rounds in which g has changed by
// that much. If exact gradients converge, h stays constant and `pull` stays small. Under noise, h
// decreases like 1 / t.
//
// This update has no regret bound. A replica whose regret exceeds kMaxRegretFactor D sqrt(sum of
// |v|^2) therefore falls back permanently to the update of adaptive_gradient, which adds at most
// sqrt(2) to that factor.
#include <cmath>

#include "client/learners/sphere_sampler.h"

namespace hannan {
namespace {

class AnchoredGradient final : public Player {
 public:
  explicit AnchoredGradient(const Seat& seat)
      : set_(seat.actions),
        diameter_(ComputeDiameter(set_)),
        point_(Broadcast(LargestBall(set_).centre, seat.replicas.count)),
        anchor_offset_(MakeActionBatch(seat)),
        remainder_(MakeActionBatch(seat)),
        last_gradient_(MakeActionBatch(seat)),
        max_norm_(MakeReplicaBatch(seat)),
        changes_(MakeReplicaBatch(seat)),
        squared_changes_(MakeReplicaBatch(seat)),
        gradient_sum_(MakeActionBatch(seat)),
        payoff_sum_(MakeReplicaBatch(seat)),
        squares_(MakeReplicaBatch(seat)),
        uses_fallback_(MakeReplicaBatch(seat)),
        v_(MakeActionBatch(seat)),
        previous_point_(MakeActionBatch(seat)),
        arrived_(MakeReplicaBatch(seat, 1)),
        norm_sq_(MakeReplicaBatch(seat)),
        clip_(MakeReplicaBatch(seat)),
        h_(MakeReplicaBatch(seat)),
        pull_(MakeReplicaBatch(seat)),
        step_(MakeReplicaBatch(seat)),
        scratch_(MakeReplicaBatch(seat)) {}

  void Act(int /*round*/, Actions& actions) override { actions.points = point_; }

  void Observe(const Actions& /*played*/, const Feedback& feedback) override {
    if (const IndexBatch* source_rounds = feedback.source_rounds) {
      ForEach(arrived_.size(), [&](Index r) { arrived_[r] = (*source_rounds)[r] > 0 ? 1 : 0; });
    }
    v_ = feedback.values;
    ProjectToTangentSpace(set_, v_, scratch_);
    Dot(v_, v_, norm_sq_);
    ComputeClipFactor();
    ComputeStep();
    ApplyRegretFallback();
    ForEachCell(point_, [&](Index k, Index r) {
      previous_point_(k, r) = point_(k, r);
      const double delta =
          step_[r] * v_(k, r) - h_[r] * pull_[r] * anchor_offset_(k, r) + remainder_(k, r);
      point_(k, r) += delta;
      // Compensated summation, so that steps below the rounding error accumulate.
      remainder_(k, r) = delta - (point_(k, r) - previous_point_(k, r));
    });
    Project(set_, point_);
    ForEachCell(point_, [&](Index k, Index r) {
      anchor_offset_(k, r) +=
          (point_(k, r) - previous_point_(k, r)) - kAnchorRate * h_[r] * anchor_offset_(k, r);
    });
  }

  bool Report(Batch& out) const override {
    out = point_;
    if (set_.uses_probabilities()) Log(out, out);
    return true;
  }

  void Declare(State& state) override {
    state.Add("point", point_);
    state.Add("lead", anchor_offset_);
    state.Add("remainder", remainder_);
    state.Add("last_gradient", last_gradient_);
    AddNonNegative(state, "longest", max_norm_);
    AddNonNegative(state, "changes", changes_);
    AddNonNegative(state, "squared_changes", squared_changes_);
    state.Add("gradient_sum", gradient_sum_);
    state.Add("earned", payoff_sum_);
    AddNonNegative(state, "squares", squares_);
    AddNonNegative(state, "guarded", uses_fallback_);
    state.OnLoad([this](const SavedState& /*loaded*/) { Project(set_, point_); });
  }

 private:
  // Tuned on games that are not in the tests or the docs.
  static constexpr double kRate = 3;
  static constexpr double kCountOffset = 5;
  static constexpr double kPull = 4;
  static constexpr double kPullOnset = 200;  // The n at which the pull has half its strength.
  static constexpr double kAnchorRate = 2;
  static constexpr double kMaxRegretFactor = 4;

  // Limits the norm of g = clip * v to twice the largest norm so far, so that one outlier cannot
  // reduce the step to 0.
  void ComputeClipFactor() {
    ForEach(clip_.size(), [&](Index r) {
      const double norm = std::sqrt(norm_sq_[r]);
      const double limit = max_norm_[r] > 0 ? Min(norm, 2 * max_norm_[r]) : norm;
      clip_[r] = DivideOrZero(limit, norm);
      max_norm_[r] = Max(max_norm_[r], limit);
    });
  }

  void ComputeStep() {
    scratch_.Fill(0);
    ForEachRow(v_, [&](Index k, Index r) {
      const double clipped = clip_[r] * v_(k, r);
      const double last = last_gradient_(k, r);
      const double g = arrived_[r] > 0 ? clipped : last;
      scratch_[r] += (g - last) * (g - last);
      last_gradient_(k, r) = g;
    });
    ForEach(h_.size(), [&](Index r) {
      changes_[r] += std::sqrt(scratch_[r]);
      squared_changes_[r] += scratch_[r];
      const double inverse_change = DivideOrZero(changes_[r], squared_changes_[r]);
      const double n = changes_[r] * inverse_change;
      h_[r] = arrived_[r] * kRate / (n + kCountOffset);
      pull_[r] = kPull * n * n / (n * n + kPullOnset * kPullOnset);
      step_[r] = diameter_ * h_[r] * clip_[r] * inverse_change;
    });
  }

  // Updates the regret of the linear payoffs <v, x>, which bounds that of concave payoffs. Where it
  // has exceeded the limit, sets the step of adaptive_gradient.
  void ApplyRegretFallback() {
    Axpy(1, v_, gradient_sum_);
    Axpy(1, norm_sq_, squares_);
    Dot(v_, point_, scratch_);
    Axpy(1, scratch_, payoff_sum_);
    ComputeSupportValues(set_, gradient_sum_, scratch_);
    ForEach(uses_fallback_.size(), [&](Index r) {
      const double limit = kMaxRegretFactor * diameter_ * std::sqrt(squares_[r]);
      uses_fallback_[r] = Max(uses_fallback_[r], scratch_[r] - payoff_sum_[r] > limit ? 1 : 0);
    });
    for (Index r = 0; r < uses_fallback_.size(); ++r) {
      if (uses_fallback_[r] == 0) continue;
      h_[r] = 0;
      step_[r] = DivideOrZero(diameter_, std::sqrt(2 * squares_[r]));
    }
  }

  ActionSet set_;
  double diameter_;

  // State of the update, and of the fallback. `anchor_offset_` is x - anchor, which keeps its
  // precision as it approaches 0.
  Batch point_, anchor_offset_, remainder_, last_gradient_, max_norm_, changes_, squared_changes_;
  Batch gradient_sum_, payoff_sum_, squares_, uses_fallback_;

  // Scratch.
  Batch v_, previous_point_, arrived_, norm_sq_, clip_, h_, pull_, step_, scratch_;
};

}  // namespace

template <>
PlayerOr Make(const v1::AnchoredGradient& /*parameters*/, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kContinuous, FeedbackKind::kVector));
  return std::make_unique<AnchoredGradient>(seat);
}

}  // namespace hannan
