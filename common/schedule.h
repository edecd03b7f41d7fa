#pragma once

#include "common/batch.h"

namespace hannan {

// The sequence scale / t^power * exp(-decay * t) for rounds t >= 1, bit-identical on every CPU.
class Schedule {
 public:
  Schedule(double scale, double power, double decay = 0)
      : scale_(scale), power_(power), decay_(decay) {}

  double scale() const { return scale_; }
  double power() const { return power_; }

  double operator()(int round) {
    if (round < first_round_ || round - first_round_ >= kWindowSize) ComputeWindow(round);
    return window_[round - first_round_];
  }

 private:
  static constexpr Index kWindowSize = 64;  // Values computed at once.
  void ComputeWindow(Index first_round);

  double scale_;
  double power_;
  double decay_;
  Index first_round_ = -kWindowSize;
  Batch window_{1, kWindowSize}, decay_factors_{1, decay_ == 0 ? 0 : kWindowSize};
};

// Default schedule exponents of the papers' learners. The server reads them to decide which theorem
// applies.
namespace default_power {
inline constexpr double kHedgeStep = 0.5;
inline constexpr double kMirrorRadius = 1.0 / 3;
constexpr double GetMirrorStep(bool bandit) { return bandit ? 1 : 0.6; }
}  // namespace default_power

// Q-learning's default discount factor. The server reads it to compute initial states.
inline constexpr double kDefaultDiscount = 0.95;

}  // namespace hannan
