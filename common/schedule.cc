#include "common/schedule.h"

#include "common/kernels/kernels.h"
#include "common/loops.h"

namespace hannan {

void Schedule::ComputeWindow(Index first_round) {
  first_round_ = first_round;
  const auto round = [first_round](Index i) { return static_cast<double>(first_round + i); };
  if (power_ == 0) {
    window_.Fill(scale_);
  } else {
    ForEach(kWindowSize, [this, round](Index i) { window_[i] = round(i); });
    Log(window_, window_);
    ForEach(kWindowSize, [this](Index i) { window_[i] *= -power_; });
    Exp(window_, window_);
    ForEach(kWindowSize, [this](Index i) { window_[i] *= scale_; });
  }
  if (decay_ == 0) return;
  ForEach(kWindowSize, [this, round](Index i) { decay_factors_[i] = -decay_ * round(i); });
  Exp(decay_factors_, decay_factors_);
  ForEach(kWindowSize, [this](Index i) { window_[i] *= decay_factors_[i]; });
}

}  // namespace hannan
