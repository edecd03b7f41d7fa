#include <numbers>

#include "common/kernels/kernels.h"
#include "common/kernels/targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/kernels/sample.cc"
#include "hwy/foreach_target.h"
#include "common/kernels/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace hannan::HWY_NAMESPACE {

template <class D>
HWY_INLINE hn::Vec<D> LoadWeight(D d, const double* source) {
  return hn::LoadU(d, source);
}
template <class D>
HWY_INLINE hn::Vec<D> LoadWeight(D d, const float* source) {
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, D>(), source));
}

template <class D, class T>
HWY_INLINE hn::Vec<D> SumColumn(D d, const T* column, Index rows, Index stride) {
  auto total = LoadWeight(d, column);
  for (Index k = 1; k < rows; ++k) total = hn::Add(total, LoadWeight(d, column + k * stride));
  return total;
}

// Counts, in each lane, the masks that were true there.
template <class D>
struct MaskCounter {
  HWY_INLINE void Add(hn::Mask<D> mask) {
    count = hn::Sub(count, hn::BitCast(Wide(), hn::VecFromMask(D(), mask)));  // True is -1.
  }
  HWY_INLINE void Store(std::int32_t* out) const {
    const hn::Rebind<std::int32_t, D> indices;
    hn::StoreU(hn::BitCast(indices, hn::TruncateTo(hn::Rebind<std::uint32_t, D>(), count)), indices,
               out);
  }

  using Wide = hn::RebindToUnsigned<D>;
  hn::Vec<Wide> count;
};

// The drawn row is the number of cumulative sums that lie below uniform * total.
template <class D, class T>
HWY_INLINE void DrawLanes(D d, const T* column, Index rows, Index stride, hn::Vec<D> target,
                          std::int32_t* out) {
  auto sum = hn::Zero(d);
  MaskCounter<D> below{hn::Zero(hn::RebindToUnsigned<D>())};
  for (Index k = 0; k + 1 < rows; ++k) {
    sum = hn::Add(sum, LoadWeight(d, column + k * stride));
    below.Add(hn::Lt(sum, target));
  }
  below.Store(out);
}

template <class T>
HWY_INLINE void Draw(const T* cells, Index rows, Index stride, const double* uniform,
                     std::int32_t* out) {
  ForEachVector<double>(stride, [&](auto d, Index r) HWY_ATTR {
    const auto target = hn::Mul(SumColumn(d, cells + r, rows, stride), hn::LoadU(d, uniform + r));
    DrawLanes(d, cells + r, rows, stride, target, out + r);
  });
}

void SampleLanes(const Batch& weights, const double* uniform, std::int32_t* out) {
  Draw(weights.data(), weights.rows(), weights.replicas(), uniform, out);
}

// Probabilities are kept multiplied by the total, which leaves one division.
bool SampleWithExplorationLanes(const Batch& weights, double exploration, const double* uniform,
                                double* totals, double* inverse_probabilities, std::int32_t* out) {
  const Index rows = weights.rows();
  const Index stride = weights.replicas();
  const double* const cells = weights.data();
  const double min_probability = exploration / static_cast<double>(rows);
  bool out_of_range = false;
  ForEachVector<double>(stride, [&](auto d, Index r) HWY_ATTR {
    const auto total = SumColumn(d, cells + r, rows, stride);
    const auto target = hn::Mul(total, hn::LoadU(d, uniform + r));
    const auto get_mass = [&,
                           floor = hn::Mul(total, hn::Set(d, min_probability))](Index k) HWY_ATTR {
      return hn::Add(floor,
                     hn::Mul(hn::Set(d, 1 - exploration), hn::LoadU(d, cells + k * stride + r)));
    };
    auto drawn_mass = get_mass(0);
    auto sum = drawn_mass;
    MaskCounter<decltype(d)> below{hn::Zero(hn::RebindToUnsigned<decltype(d)>())};
    for (Index k = 1; k < rows; ++k) {
      const auto is_below = hn::Lt(sum, target);
      const auto next = get_mass(k);
      below.Add(is_below);
      drawn_mass = hn::IfThenElse(is_below, next, drawn_mass);
      sum = hn::Add(sum, next);
    }
    out_of_range |= !hn::AllFalse(d, hn::Or(hn::Lt(total, hn::Set(d, 1 / kMaxWeightTotal)),
                                            hn::Gt(total, hn::Set(d, kMaxWeightTotal))));
    hn::StoreU(total, d, totals + r);
    hn::StoreU(hn::Div(total, drawn_mass), d, inverse_probabilities + r);
    below.Store(out + r);
  });
  return !out_of_range;
}

// exp(x) for -80 <= x <= 0, by the (3, 3) Pade approximant of 2^f.
template <class D>
HWY_INLINE hn::Vec<D> FloatExp(D d, hn::Vec<D> x) {
  constexpr double kLn2 = std::numbers::ln2;
  const auto exponent = hn::Mul(x, hn::Set(d, std::numbers::log2e_v<float>));
  const auto rounder = hn::Set(d, kRounder<float>);
  const auto rounded = hn::Add(exponent, rounder);
  const auto f = hn::Sub(exponent, hn::Sub(rounded, rounder));
  const auto f2 = hn::Mul(f, f);
  const auto even = Polynomial(d, f2, 1, kLn2 * kLn2 / 10);
  const auto odd = hn::Mul(f, Polynomial(d, f2, kLn2 / 2, kLn2 * kLn2 * kLn2 / 120));
  return TimesPowerOfTwo(d, hn::Div(hn::Add(even, odd), hn::Sub(even, odd)), rounded);
}

// Subtracts `maximum` from the scores at y in place, and returns them in single precision.
template <class D>
HWY_INLINE auto ShiftScores(D d, double* y, hn::Vec<D> maximum) {
  const auto shifted = hn::Sub(hn::LoadU(d, y), maximum);
  hn::StoreU(shifted, d, y);
  return hn::DemoteTo(hn::Rebind<float, D>(), hn::Max(shifted, hn::Set(d, -80.0)));
}

// Shifts the scores of n replicas, and writes their weights as [row][replica]. The traversal is
// row-major: in column order, rows a power of two apart would cause cache conflict misses.
constexpr Index kTileWidth = 64;
HWY_INLINE void ComputeTileWeights(double* y, Index rows, Index stride, Index n, float* weights) {
  HWY_ALIGN double maximum[kTileWidth];
  const double* largest = y;
  for (Index k = 0; k < rows; k += 3, largest = maximum) {
    const auto row = [&](Index i) { return y + std::min(k + i, rows - 1) * stride; };
    ForEachVector<double>(n, [&, a = row(0), b = row(1), c = row(2)](auto d, Index r) HWY_ATTR {
      const auto first = hn::Max(hn::LoadU(d, largest + r), hn::LoadU(d, a + r));
      hn::StoreU(hn::Max(first, hn::Max(hn::LoadU(d, b + r), hn::LoadU(d, c + r))), d, maximum + r);
    });
  }
  for (Index k = 0; k < rows; ++k) {
    ForEachVector<double>(
        n, [&, row = y + k * stride, destination = weights + k * n](auto d, Index r) HWY_ATTR {
          const hn::Rebind<float, decltype(d)> floats;
          hn::StoreU(ShiftScores(d, row + r, hn::LoadU(d, maximum + r)), floats, destination + r);
        });
  }
  ForEachVector<float>(rows * n, [&](auto d, Index i) HWY_ATTR {
    hn::StoreU(FloatExp(d, hn::LoadU(d, weights + i)), d, weights + i);
  });
}

// Two lanes are two seats of a single replica. Latency dominates, so values stay in registers.
HWY_INLINE void SamplePair(double* y, Index rows, const double* uniform, float* weights,
                           std::int32_t* out) {
  constexpr Index kStride = 2;
  const hn::CappedTag<double, kStride> d;
  const hn::Rebind<float, decltype(d)> floats;
  for (Index r = 0; r < kStride; r += static_cast<Index>(hn::Lanes(d))) {
    const auto maximum = MaxOfColumn(d, y + r, rows, kStride);
    auto total = hn::Zero(d);
    for (Index cell = r; cell < rows * kStride; cell += kStride) {
      const auto weight = FloatExp(floats, ShiftScores(d, y + cell, maximum));
      hn::StoreU(weight, floats, weights + cell);
      total = hn::Add(total, hn::PromoteTo(d, weight));
    }
    DrawLanes(d, weights + r, rows, kStride, hn::Mul(total, hn::LoadU(d, uniform + r)), out + r);
  }
}

HWY_NOINLINE void SampleWide(double* y, Index rows, Index stride, const double* uniform,
                             float* weights, std::int32_t* out) {
  if (stride == 1) {  // Vectorised along the rows, in one pass to minimise latency.
    const double maximum = hn::GetLane(MaxOfColumn(hn::CappedTag<double, 1>(), y, rows, 1));
    ForEachVector<double>(rows, [&](auto d, Index k) HWY_ATTR {
      const hn::Rebind<float, decltype(d)> floats;
      hn::StoreU(FloatExp(floats, ShiftScores(d, y + k, hn::Set(d, maximum))), floats, weights + k);
    });
    return Draw(weights, rows, 1, uniform, out);
  }
  for (Index first = 0; first < stride; first += kTileWidth) {
    const Index n = std::min(kTileWidth, stride - first);
    ComputeTileWeights(y + first, rows, stride, n, weights);
    Draw(weights, rows, n, uniform + first, out + first);
  }
}

void SampleSoftmaxLanes(Batch& scores, const double* uniform, BasicBatch<float>& scratch,
                        std::int32_t* out) {
  if (scores.replicas() == 2) {
    return SamplePair(scores.data(), scores.rows(), uniform, scratch.data(), out);
  }
  SampleWide(scores.data(), scores.rows(), scores.replicas(), uniform, scratch.data(), out);
}

}  // namespace hannan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hannan {

HWY_EXPORT(SampleLanes);
HWY_EXPORT(SampleWithExplorationLanes);
HWY_EXPORT(SampleSoftmaxLanes);

void SampleCategorical(const Batch& weights, const double* uniform, IndexBatch& out) {
  HWY_DYNAMIC_DISPATCH(SampleLanes)(weights, uniform, out.data());
}

bool SampleWithExploration(const Batch& weights, double exploration, const double* uniform,
                           Batch& totals, Batch& inverse_probabilities, IndexBatch& out) {
  return HWY_DYNAMIC_DISPATCH(SampleWithExplorationLanes)(
      weights, exploration, uniform, totals.data(), inverse_probabilities.data(), out.data());
}

void SampleSoftmax(Batch& scores, const double* uniform, BasicBatch<float>& scratch,
                   IndexBatch& out) {
  HWY_DYNAMIC_DISPATCH(SampleSoftmaxLanes)(scores, uniform, scratch, out.data());
}

}  // namespace hannan
#endif
