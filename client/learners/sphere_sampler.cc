#include "client/learners/sphere_sampler.h"

#include <cmath>

namespace hannan {

SphereSampler::SphereSampler(const Seat& seat)
    : set_(seat.actions), lower_(set_.lower), upper_(set_.upper) {
  lower_.resize(set_.size, 0);
  upper_.resize(set_.size, set_.total);
  if (set_.size == 1 && set_.kind != ActionSet::Kind::kSimplex) {
    signs_.emplace(seat.keys(), Purpose::kDirection, seat.replicas);
    return;
  }
  normals_.emplace(seat.keys(), Purpose::kDirection, set_.size, seat.replicas);
  direction_ = MakeActionBatch(seat);
  inverse_norm_ = MakeReplicaBatch(seat);
}

void SphereSampler::SampleDirection(int round) {
  ForEach(direction_.size(),
          [this, normal = normals_->At(round)](Index i) { direction_[i] = normal[i]; });
  ProjectToTangentSpace(set_, direction_, inverse_norm_);
  Dot(direction_, direction_, inverse_norm_);
  ForEach(inverse_norm_.size(),
          [this](Index r) { inverse_norm_[r] = DivideOrZero(1, std::sqrt(inverse_norm_[r])); });
}

void ProjectToTangentSpace(const ActionSet& set, Batch& v, Batch& sums) {
  if (set.kind != ActionSet::Kind::kSimplex) return;
  const auto size = static_cast<double>(set.size);
  SumRows(v, sums);
  ForEach(sums.size(), [&sums, size](Index r) { sums[r] /= size; });
  ForEachCell(v, [&](Index k, Index r) { v(k, r) -= sums[r]; });
}

}  // namespace hannan
