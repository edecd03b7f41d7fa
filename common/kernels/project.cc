// The projection is max(x - threshold, 0), with the threshold at which that sums to `total`.
#include "common/kernels/kernels.h"
#include "common/kernels/targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/kernels/project.cc"
#include "hwy/foreach_target.h"
#include "common/kernels/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace hannan::HWY_NAMESPACE {

void ProjectLanes(Batch& x, SumConstraint constraint, double total) {
  const Index rows = x.rows();
  const Index stride = x.replicas();
  double* const cells = x.data();
  ForEachVector<double>(stride, [&](auto d, Index r) HWY_ATTR {
    // Entries are taken relative to the largest, which keeps the sum accurate after a huge step.
    const auto largest = MaxOfColumn(d, cells + r, rows, stride);
    const auto entry = [&](Index k) HWY_ATTR {
      return hn::Sub(hn::LoadU(d, cells + k * stride + r), largest);
    };
    auto threshold = hn::Set(d, -total);
    if (constraint == SumConstraint::kAtMost) threshold = hn::Max(threshold, hn::Neg(largest));
    // Michelot's method: Newton steps from below. A lane that has converged does not change.
    for (bool is_increasing = true; is_increasing;) {
      auto sum = hn::Set(d, -total);
      auto count = hn::Zero(d);
      for (Index k = 0; k < rows; ++k) {
        const auto above = hn::Gt(entry(k), threshold);
        sum = hn::Add(sum, hn::IfThenElseZero(above, entry(k)));
        count = hn::Add(count, hn::IfThenElseZero(above, hn::Set(d, 1.0)));
      }
      const auto next = hn::Div(sum, count);
      is_increasing = !hn::AllFalse(d, hn::Gt(next, threshold));
      threshold = hn::Max(threshold, next);
    }
    for (Index k = 0; k < rows; ++k) {
      const auto excess = hn::Sub(entry(k), threshold);
      hn::StoreU(hn::IfThenElseZero(hn::Gt(excess, hn::Zero(d)), excess), d,
                 cells + k * stride + r);
    }
  });
}

}  // namespace hannan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hannan {

HWY_EXPORT(ProjectLanes);

void ProjectOnSimplex(Batch& x, SumConstraint constraint, double total) {
  HWY_DYNAMIC_DISPATCH(ProjectLanes)(x, constraint, total);
}

}  // namespace hannan
#endif
