// The barrier method of Ba, Lin, Zhang and Zhou, "Doubly optimal no-regret online learning in
// strongly monotone games with bandit feedback", on a box, with R(x) = -sum of ln(x - lower) +
// ln(upper - x). With q = step(t) * beta * (t + 1) and A = (R''(x) + q)^(-1/2):
//   draw z from the unit sphere, play x + A z, receive u, estimate v = d u z / A,
//   and move to the x' at which R'(x') + q x' = R'(x) + q x + step(t) * v.
#include <cmath>

#include "client/learners/sphere_sampler.h"
#include "common/limits.h"

namespace hannan {
namespace {

// Returns the y in (0, width / 2] at which -1 / y + 1 / (width - y) + q y = target. Each iteration
// linearises the second term and solves the resulting quadratic, which squares the error.
[[gnu::always_inline]] inline double SolveDistanceToBound(double width, double q, double target) {
  double y = width / 2;
#pragma GCC unroll 5
  for (int iteration = 0; iteration < 5; ++iteration) {
    const double w = 1 / (width - y);
    const double a = q + w * w;
    const double b = target - w + w * w * y;
    const double sum = std::abs(b) + std::sqrt(b * b + 4 * a);
    y = (b > 0 ? sum : 2) / (b > 0 ? 2 * a : sum);
  }
  return y;
}

class Barrier final : public Player {
 public:
  Barrier(const Seat& seat, Schedule step, double beta, const std::vector<double>& start)
      : set_(seat.actions),
        step_(std::move(step)),
        beta_(beta),
        sphere_(seat),
        probes_(seat, set_.size),
        arrivals_(seat),
        lower_distance_(Broadcast(start, seat.replicas.count)),
        upper_distance_(lower_distance_),
        probe_(lower_distance_) {
    ForEachCell(lower_distance_, [&](Index k, Index r) {
      lower_distance_(k, r) -= set_.lower[k];
      upper_distance_(k, r) = set_.upper[k] - upper_distance_(k, r);
    });
  }

  void Act(int round, Actions& actions) override {
    const auto d = static_cast<double>(set_.size);
    sphere_.ComputeProbePoints(
        round, actions.points, [&, q = Q(round), d](Index k, Index r, double z) {
          const double inverse_a =
              std::sqrt(1 / (lower_distance_(k, r) * lower_distance_(k, r)) +
                        1 / (upper_distance_(k, r) * upper_distance_(k, r)) + q);
          probe_(k, r) = z * (d * inverse_a);
          return set_.lower[k] + lower_distance_(k, r) + z / inverse_a;
        });
  }

  void Observe(const Actions& /*played*/, const Feedback& feedback) override {
    const Batch& probe = probes_.Recall(feedback, probe_);
    const Batch& arrived = arrivals_.Update(feedback);
    ForEachCell(probe, [&, q = Q(feedback.round), step = step_(feedback.round)](Index k, Index r) {
      const double width = set_.upper[k] - set_.lower[k];
      const double dual_point = 1 / upper_distance_(k, r) - 1 / lower_distance_(k, r) +
                                step * arrived[r] * feedback.values[r] * probe(k, r);
      const double lower_target = dual_point + q * lower_distance_(k, r);
      const double upper_target = q * upper_distance_(k, r) - dual_point;
      // The lower limit keeps a very large step off the boundary, where R is infinite.
      const double distance =
          Max(SolveDistanceToBound(width, q, Min(lower_target, upper_target)), 1e-50 * width);
      lower_distance_(k, r) = lower_target < upper_target ? distance : width - distance;
      upper_distance_(k, r) = lower_target < upper_target ? width - distance : distance;
    });
  }

  bool Report(Batch& out) const override {
    ForEachCell(out, [&](Index k, Index r) { out(k, r) = set_.lower[k] + lower_distance_(k, r); });
    return true;
  }

  void Declare(State& state) override {
    state.Add("below", lower_distance_);
    state.Add("above", upper_distance_);
    state.OnLoad([this](const SavedState& loaded) {
      const StateArray* point = FindArray(loaded, "below") ? nullptr : FindArray(loaded, "point");
      const bool has_upper_distance = FindArray(loaded, "above") != nullptr;
      ForEachCell(lower_distance_, [&, point, has_upper_distance](Index k, Index r) {
        const double width = set_.upper[k] - set_.lower[k];
        if (point != nullptr) lower_distance_(k, r) = point->replica_cells(r)[k] - set_.lower[k];
        if (!has_upper_distance) upper_distance_(k, r) = width - lower_distance_(k, r);
        lower_distance_(k, r) = Clamp(lower_distance_(k, r), 1e-50 * width, width);
        upper_distance_(k, r) = Clamp(upper_distance_(k, r), 1e-50 * width, width);
      });
    });
    state.OnSave([this](const ReplicaIndices& /*replicas*/, SavedState& saved) {
      StateArray point{"point", saved[0].shape, saved[0].cells};
      for (std::size_t i = 0; i < point.cells.size(); ++i) {
        point.cells[i] += set_.lower[i % set_.size];
      }
      saved.insert(saved.begin(), std::move(point));
    });
  }

 private:
  double Q(int round) { return step_(round) * beta_ * (round + 1.0); }

  ActionSet set_;
  Schedule step_;
  double beta_;
  SphereSampler sphere_;
  History<double> probes_;
  ArrivalMask arrivals_;
  // x - lower and upper - x. Storing both keeps precision near either bound.
  Batch lower_distance_, upper_distance_;
  Batch probe_;  // d z / A.
};

}  // namespace

template <>
PlayerOr Make(const v1::Barrier& parameters, const Seat& seat) {
  HANNAN_RETURN_IF_ERROR(Require(seat, RequiredActions::kBox, FeedbackKind::kBandit));
  const ActionSet& set = seat.actions;
  HANNAN_ASSIGN_OR_RETURN(Schedule step,
                          ReadStep(parameters, {0.5 / static_cast<double>(set.size), 0.5}));
  HANNAN_RETURN_IF_ERROR(CheckRange("beta", parameters.beta(), 0, limits::kMaxMagnitude));
  std::vector<double> start = LargestBall(set).centre;
  if (!parameters.start().empty()) {
    HANNAN_RETURN_IF_ERROR(CheckLength("start", parameters.start_size(), set.size, "component"));
    start.assign(parameters.start().begin(), parameters.start().end());
  }
  for (Index k = 0; k < set.size; ++k) {
    const double margin = 1e-9 * (set.upper[k] - set.lower[k]);
    if (start[k] - set.lower[k] > margin && set.upper[k] - start[k] > margin) continue;
    return PrependField(MakeElementPath("start", k),
                        Invalid("must lie strictly between ", set.lower[k], " and ", set.upper[k],
                                ", not ", start[k]));
  }
  return std::make_unique<Barrier>(seat, std::move(step), parameters.beta(), start);
}

}  // namespace hannan
