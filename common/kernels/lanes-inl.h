// Helpers for the kernels, compiled once per instruction set (hence Highway's toggling guard).
#if defined(HANNAN_KERNELS_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef HANNAN_KERNELS_LANES_INL_H_
#undef HANNAN_KERNELS_LANES_INL_H_
#else
#define HANNAN_KERNELS_LANES_INL_H_
#endif

#include "common/batch.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace hannan::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Calls body(tag, i) on full vectors of 0 <= i < n, and on narrower ones for the remainder. Widths
// halve as in compiler-vectorised loops, so that store-to-load forwarding succeeds.
template <class T, class Body>
HWY_INLINE void ForEachVector(Index n, const Body& body) {
  Index i = 0;
  const auto run = [&](auto d) HWY_ATTR {
    for (const auto lanes = static_cast<Index>(hn::Lanes(d)); i + lanes <= n; i += lanes) {
      body(d, i);
    }
  };
  run(hn::ScalableTag<T>());
  if constexpr (hn::MaxLanes(hn::ScalableTag<T>()) > 4) run(hn::CappedTag<T, 4>());
  if constexpr (hn::MaxLanes(hn::ScalableTag<T>()) > 2) run(hn::CappedTag<T, 2>());
  run(hn::CappedTag<T, 1>());
}

// c0 + c1 x + c2 x^2 + ...
template <class D, class... Higher>
HWY_INLINE hn::Vec<D> Polynomial(D d, hn::Vec<D> x, double c0, Higher... higher) {
  const auto constant = hn::Set(d, static_cast<hn::TFromD<D>>(c0));
  if constexpr (sizeof...(higher) == 0) {
    return constant;
  } else {
    return hn::Add(constant, hn::Mul(x, Polynomial(d, x, higher...)));
  }
}

// x * 2^n, where `rounded` is n + kRounder<T>: the addition leaves the integer n in its low bits.
template <class T>
inline constexpr T kRounder = sizeof(T) == 8 ? 0x1.8p52 : 0x1.8p23;
template <class D>
HWY_INLINE hn::Vec<D> TimesPowerOfTwo(D d, hn::Vec<D> x, hn::Vec<D> rounded) {
  const hn::RebindToUnsigned<D> bits;
  constexpr int kMantissa = hwy::MantissaBits<hn::TFromD<D>>();
  return hn::BitCast(
      d, hn::Add(hn::BitCast(bits, x), hn::ShiftLeft<kMantissa>(hn::BitCast(bits, rounded))));
}

// Writes a positive normal x as 2^exponent * (1 + s) / (1 - s) with |s| < 0.172 and returns s, so
// that ln x = exponent * ln 2 + 2 (s + s^3/3 + s^5/5 + ...).
template <class D>
HWY_INLINE hn::Vec<D> ReduceForLog(D d, hn::Vec<D> x, hn::Vec<D>& exponent) {
  using T = hn::TFromD<D>;
  const hn::RebindToUnsigned<D> bits;
  constexpr int kMantissa = hwy::MantissaBits<T>();
  const auto one = hn::Set(d, T{1});
  const auto one_bits = hn::BitCast(bits, one);
  const auto to_one = hn::Sub(one_bits, hn::BitCast(bits, hn::Set(d, T(0.7071067811865476))));
  const auto n = hn::Sub(hn::ShiftRight<kMantissa>(hn::Add(hn::BitCast(bits, x), to_one)),
                         hn::ShiftRight<kMantissa>(one_bits));
  const auto rounder = hn::Set(d, kRounder<T>);
  exponent = hn::Sub(hn::BitCast(d, hn::Add(hn::BitCast(bits, rounder), n)), rounder);
  const auto m = hn::BitCast(d, hn::Sub(hn::BitCast(bits, x), hn::ShiftLeft<kMantissa>(n)));
  return hn::Div(hn::Sub(m, one), hn::Add(m, one));
}

// Returns the maximum of `rows` values that lie `stride` apart.
template <class D>
HWY_INLINE hn::Vec<D> MaxOfColumn(D d, const double* column, Index rows, Index stride) {
  auto maximum = hn::LoadU(d, column);
  for (Index k = 1; k < rows; ++k) maximum = hn::Max(maximum, hn::LoadU(d, column + k * stride));
  return maximum;
}

}  // namespace hannan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
