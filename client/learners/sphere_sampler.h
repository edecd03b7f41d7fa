#pragma once

#include <optional>
#include <vector>

#include "client/learners/rule.h"
#include "common/random.h"

namespace hannan {

// Draws directions uniformly from the unit sphere; for a simplex, from the one in its affine hull.
class SphereSampler {
 public:
  explicit SphereSampler(const Seat& seat);

  // Samples a direction z, and sets points(k, replica) = compute_point(k, replica, z_k), clamped to
  // the component's bounds to correct rounding errors.
  template <class ComputePoint>
  [[gnu::always_inline]] void ComputeProbePoints(int round, Batch& points,
                                                 ComputePoint compute_point) {
    const auto store = [this, &points, compute_point](Index k, Index r, double z) {
      points(k, r) = Clamp(compute_point(k, r, z), lower_[k], upper_[k]);
    };
    if (signs_) {
      return ForEach(points.size(),
                     [store, sign = signs_->At(round)](Index r) { store(0, r, sign(r)); });
    }
    SampleDirection(round);
    ForEachCell(points, [this, store](Index k, Index r) {
      store(k, r, direction_(k, r) * inverse_norm_[r]);
    });
  }

 private:
  void SampleDirection(int round);

  ActionSet set_;
  std::vector<double> lower_, upper_;  // The bounds of each component.
  std::optional<SignStream> signs_;    // Replaces `normals_` on an interval.
  std::optional<NormalStream> normals_;
  Batch direction_, inverse_norm_;
};

// On a simplex, subtracts each replica's mean from `v`. On other sets, does nothing. `sums` is
// scratch.
void ProjectToTangentSpace(const ActionSet& set, Batch& v, Batch& sums);

}  // namespace hannan
