#include "common/kernels/kernels.h"
#include "common/kernels/targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/kernels/gather.cc"
#include "hwy/foreach_target.h"
#include "common/kernels/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace hannan::HWY_NAMESPACE {

// out(k, replica) = get_source(replica)[k].
template <class GetSource>
HWY_INLINE void Gather(const GetSource& get_source, Batch& out) {
  const Index rows = out.rows();
  const Index stride = out.replicas();
  double* const cells = out.data();
  Index r = 0;
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  // Loading four replicas' rows and transposing them is faster than the gather instruction.
  const hn::FixedTag<double, 4> d;
  const hn::Half<decltype(d)> half;
  for (; rows >= 2 && r + 4 <= stride; r += 4) {
    const double* const source[] = {get_source(r), get_source(r + 1), get_source(r + 2),
                                    get_source(r + 3)};
    const auto load_pairs = [&](int lane, Index k) HWY_ATTR {
      return hn::Combine(d, hn::LoadU(half, source[lane + 2] + k),
                         hn::LoadU(half, source[lane] + k));
    };
    Index k = 0;
    for (; k + 2 <= rows; k += 2) {
      const auto even = load_pairs(0, k);
      const auto odd = load_pairs(1, k);
      hn::StoreU(hn::InterleaveLower(d, even, odd), d, cells + k * stride + r);
      hn::StoreU(hn::InterleaveUpper(d, even, odd), d, cells + (k + 1) * stride + r);
    }
    if (k == rows) continue;
    hn::StoreU(hn::InterleaveUpper(d, load_pairs(0, k - 1), load_pairs(1, k - 1)), d,
               cells + k * stride + r);
  }
#endif
  for (; r < stride; ++r) {
    for (Index k = 0; k < rows; ++k) cells[k * stride + r] = get_source(r)[k];
  }
}

void LoadColumnsLanes(double* const* records, Index first, Batch& batch) {
  Gather([=](Index r) HWY_ATTR { return records[r] + first; }, batch);
}

void StoreColumnsLanes(double* const* records, Index first, const Batch& batch) {
  const Index rows = batch.rows();
  const Index stride = batch.replicas();
  const double* const cells = batch.data();
  Index r = 0;
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  const hn::FixedTag<double, 4> d;
  const hn::Half<decltype(d)> half;
  for (; rows >= 2 && r + 4 <= stride; r += 4) {
    double* const destination[] = {records[r] + first, records[r + 1] + first,
                                   records[r + 2] + first, records[r + 3] + first};
    for (Index next = 0; next < rows; next += 2) {
      const Index k = std::min(next, rows - 2);
      const auto upper = hn::LoadU(d, cells + k * stride + r);
      const auto lower = hn::LoadU(d, cells + (k + 1) * stride + r);
      const auto even = hn::InterleaveLower(d, upper, lower);
      const auto odd = hn::InterleaveUpper(d, upper, lower);
      hn::StoreU(hn::LowerHalf(half, even), half, destination[0] + k);
      hn::StoreU(hn::LowerHalf(half, odd), half, destination[1] + k);
      hn::StoreU(hn::UpperHalf(half, even), half, destination[2] + k);
      hn::StoreU(hn::UpperHalf(half, odd), half, destination[3] + k);
    }
  }
#endif
  for (; r < stride; ++r) {
    for (Index k = 0; k < rows; ++k) records[r][first + k] = cells[k * stride + r];
  }
}

void GatherLanes(const double* table, const IndexBatch& offsets, Batch& out) {
  Gather([table, offset_data = offsets.data()](Index r) HWY_ATTR { return table + offset_data[r]; },
         out);
}

void AddTableLanes(const double* table, const IndexBatch& offsets, const Batch& baseline,
                   const ReplicaIndices& replicas, Batch& sums) {
  const hn::CappedTag<double, kRowPadding> d;
  const auto add = [&, cells = sums.data(), offset_data = offsets.data(),
                    base = baseline.data()](Index width) HWY_ATTR {
    for (const Index r : replicas) {
      const double* const source = table + offset_data[r];
      const auto baseline_value = hn::Set(d, base[r]);
      double* const destination = cells + r * width;
      for (Index k = 0; k < width; k += static_cast<Index>(hn::Lanes(d))) {
        hn::Store(hn::Add(hn::Load(d, destination + k),
                          hn::Sub(hn::LoadU(d, source + k), baseline_value)),
                  d, destination + k);
      }
    }
  };
  // A constant width lets the compiler remove the loop overhead, which dominates for short rows.
  if (sums.replicas() == kRowPadding) return add(kRowPadding);
  if (sums.replicas() == 2 * kRowPadding) return add(2 * kRowPadding);
  add(sums.replicas());
}

}  // namespace hannan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hannan {

HWY_EXPORT(GatherLanes);
HWY_EXPORT(AddTableLanes);
HWY_EXPORT(LoadColumnsLanes);
HWY_EXPORT(StoreColumnsLanes);

void LoadColumns(double* const* records, Index first, Batch& batch) {
  HWY_DYNAMIC_DISPATCH(LoadColumnsLanes)(records, first, batch);
}

void StoreColumns(double* const* records, Index first, const Batch& batch) {
  HWY_DYNAMIC_DISPATCH(StoreColumnsLanes)(records, first, batch);
}

void GatherRows(const double* table, const IndexBatch& offsets, Batch& out) {
  HWY_DYNAMIC_DISPATCH(GatherLanes)(table, offsets, out);
}

void AddTableRows(const double* table, const IndexBatch& offsets, const Batch& baseline,
                  const ReplicaIndices& replicas, Batch& sums) {
  HWY_DYNAMIC_DISPATCH(AddTableLanes)(table, offsets, baseline, replicas, sums);
}

}  // namespace hannan
#endif
