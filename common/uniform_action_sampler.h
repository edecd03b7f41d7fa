#pragma once

#include "common/action_set.h"
#include "common/kernels/kernels.h"
#include "common/loops.h"
#include "common/random.h"
#include "common/rows.h"

namespace hannan {

// Samples actions uniformly from an action set.
class UniformActionSampler {
 public:
  UniformActionSampler(const ActionSet& set, const RandomKeys& keys, Purpose purpose,
                       ReplicaRange replicas)
      : set_(set),
        // A budget is a simplex with one extra component for the unspent amount.
        u_(set.finite() ? 1 : set.size + (set.kind == ActionSet::Kind::kBudget ? 1 : 0),
           replicas.count),
        totals_(1, replicas.count),
        stream_(keys, purpose, u_.rows(), replicas) {}

  void At(int round, Actions& out) {
    std::copy_n(stream_.At(round), u_.size(), u_.data());
    for (Index r = 0; r < out.indices.size(); ++r) {
      out.indices[r] = static_cast<std::int32_t>(u_[r] * static_cast<double>(set_.size));
    }
    if (set_.finite()) return;
    if (set_.kind == ActionSet::Kind::kBox) {
      return ForEachCell(u_, [&](Index k, Index r) {
        out.points(k, r) =
            Min(set_.lower[k] + u_(k, r) * (set_.upper[k] - set_.lower[k]), set_.upper[k]);
      });
    }
    Log(u_, u_);
    Normalize(u_, totals_);
    ForEach(out.points.size(), [&](Index i) { out.points[i] = set_.total * u_[i]; });
  }

 private:
  ActionSet set_;
  Batch u_, totals_;
  UniformStream stream_;
};

}  // namespace hannan
