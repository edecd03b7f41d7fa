#pragma once

#include <cmath>

#include "client/learners/mirror_map.h"
#include "client/learners/sphere_sampler.h"

namespace hannan {

// The base class of bandit learners that sample around a point x, and are invariant to the units of
// payoffs and actions. With the largest ball's centre p and radius r, it draws z from the unit
// sphere and plays (1 - share) x + share (p + r z). D is the set's diameter. A box is rescaled to a
// cube, so each component may have its own unit.
class ProbingPlayer : public Player {
 public:
  void Act(int round, Actions& actions) final {
    sphere_.ComputeProbePoints(
        round, actions.points, [&, &x = pivot_->point()](Index k, Index r, double z) {
          direction_(k, r) = diameter_[k] * z;
          return (1 - share_[r]) * x(k, r) + share_[r] * (centre_[k] + radius_[k] * z);
        });
  }

  bool Report(Batch& out) const final { return pivot_->Report(out); }

  void Declare(State& state) override {
    pivot_->Declare(state);
    state.Add("count", count_);
    state.Add("mean", mean_);
    AddNonNegative(state, "variance", variance_);
    state.Add("peak", peak_);
    state.Add("share", share_);
  }

 protected:
  // The statistics of a replica after its n-th payoff u.
  struct PayoffStatistics {
    double arrived;   // 1, or 0 if no payoff arrived, in which case x must not change.
    double h;         // 1 / sqrt(n).
    double residual;  // (u - running mean) / running deviation.
    double noise;     // Running deviation / its maximum so far. It decreases as play converges.
  };

  explicit ProbingPlayer(const Seat& seat)
      : centre_(LargestBall(seat.actions).centre),
        radius_(seat.actions.size, LargestBall(seat.actions).radius),
        diameter_(seat.actions.size, ComputeDiameter(seat.actions)),
        pivot_(MirrorMap::Create(v1::REGULARIZER_EUCLIDEAN, seat)),
        sphere_(seat),
        direction_history_(seat, seat.actions.size),
        arrivals_(seat),
        direction_(MakeActionBatch(seat)),
        count_(MakeReplicaBatch(seat)),
        mean_(count_),
        variance_(count_),
        peak_(count_),
        share_(MakeReplicaBatch(seat, 1)) {
    const ActionSet& set = seat.actions;
    for (std::size_t k = 0; k < set.upper.size(); ++k) {
      radius_[k] = (set.upper[k] - set.lower[k]) / 2;
      diameter_[k] = 2 * radius_[k] * std::sqrt(set.size);
    }
  }

  // Must be called once in each Observe. Sets each replica's share to update_share(replica,
  // statistics, share). Returns D z of the feedback's source round.
  template <class UpdateShare>
  const Batch& UpdateStatistics(const Feedback& feedback, UpdateShare update_share) {
    const Batch& arrived = arrivals_.Update(feedback);
    ForEach(count_.size(), [&](Index r) {
      const double inverse_n = 1 / Max(count_[r] += arrived[r], 1);
      const double weight = arrived[r] * Max(inverse_n, 0.05);
      const double difference = feedback.values[r] - mean_[r];
      const double change = count_[r] > 1 ? difference : 0.0;
      mean_[r] += weight * difference;
      variance_[r] += weight * (change * change - variance_[r]);
      const double deviation = std::sqrt(variance_[r]);
      const double peak = peak_[r] = Max(peak_[r], deviation);
      const PayoffStatistics statistics = {arrived[r], std::sqrt(inverse_n),
                                           DivideOrZero(change, deviation),
                                           1 - DivideOrZero(peak - deviation, peak)};
      share_[r] = update_share(r, statistics, share_[r]);
    });
    return direction_history_.Recall(feedback, direction_);
  }

  MirrorMap& pivot() { return *pivot_; }
  double diameter(Index k) const { return diameter_[k]; }

 private:
  std::vector<double> centre_, radius_, diameter_;  // By component.
  std::unique_ptr<MirrorMap> pivot_;
  SphereSampler sphere_;
  History<double> direction_history_;
  ArrivalMask arrivals_;
  Batch direction_;  // D z.
  Batch count_, mean_, variance_, peak_, share_;
};

}  // namespace hannan
