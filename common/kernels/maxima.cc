#include <cmath>

#include "common/kernels/kernels.h"
#include "common/kernels/targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/kernels/maxima.cc"
#include "hwy/foreach_target.h"
#include "common/kernels/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace hannan::HWY_NAMESPACE {

// The largest lane, in every lane. Highway's emulated MaxOfLanes starts from -DBL_MAX, and so is
// wrong if every lane is -inf.
template <class D>
HWY_INLINE hn::Vec<D> ReduceMax(D d, hn::Vec<D> lanes) {
#if HWY_TARGET == HWY_EMU128
  return hn::Max(lanes, hn::Reverse(d, lanes));  // There are two lanes.
#else
  return hn::MaxOfLanes(d, lanes);
#endif
}

// Vectorised along each row. No branch depends on the values.
void RowMaximaLanes(const Batch& rows, std::span<const Index> row_indices, RowMax* maxima) {
  const hn::CappedTag<double, kRowPadding> d;
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  const Index width = rows.replicas();
  const auto first_indices = hn::Iota(d, 0);
  for (const Index i : row_indices) {
    const double* const row = rows.data() + i * width;
    auto largest = hn::Load(d, row);
    auto second_largest = hn::Set(d, -HUGE_VAL);
    auto indices = first_indices;
    auto current_indices = first_indices;
    for (Index k = lanes; k < width; k += lanes) {
      const auto values = hn::Load(d, row + k);
      current_indices = hn::Add(current_indices, hn::Set(d, static_cast<double>(lanes)));
      indices = hn::IfThenElse(hn::Gt(values, largest), current_indices, indices);
      second_largest = hn::Max(second_largest, hn::Min(largest, values));
      largest = hn::Max(largest, values);
    }
    const auto value = ReduceMax(d, largest);
    const auto max_index =
        hn::MinOfLanes(d, hn::IfThenElse(hn::Eq(largest, value), indices, hn::Set(d, HUGE_VAL)));
    const auto second_value =
        ReduceMax(d, hn::IfThenElse(hn::Eq(indices, max_index), second_largest, largest));
    *maxima++ = {hn::GetLane(value), hn::GetLane(second_value),
                 static_cast<std::int32_t>(hn::GetLane(max_index))};
  }
}

}  // namespace hannan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hannan {

HWY_EXPORT(RowMaximaLanes);

void FindRowMaxima(const Batch& rows, std::span<const Index> row_indices, RowMax* maxima) {
  HWY_DYNAMIC_DISPATCH(RowMaximaLanes)(rows, row_indices, maxima);
}

}  // namespace hannan
#endif
