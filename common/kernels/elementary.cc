#include <limits>
#include <numbers>
#include <numeric>

#include "common/kernels/kernels.h"
#include "common/kernels/targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/kernels/elementary.cc"
#include "hwy/foreach_target.h"
#include "common/kernels/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace hannan::HWY_NAMESPACE {

// ln 2 in two parts. The first has few enough bits that its product with an exponent is exact.
constexpr double kLn2High = 0x1.62e42fee00000p-1;
constexpr double kLn2Low = 0x1.a39ef35793c76p-33;

template <class D>
HWY_INLINE hn::Vec<D> Exponential(D d, hn::Vec<D> input) {
  const auto lowest = hn::Set(d, -690.0);
  const auto x = hn::Min(hn::Max(input, lowest), hn::Set(d, 709.0));
  const auto rounder = hn::Set(d, kRounder<double>);
  const auto rounded = hn::Add(hn::Mul(x, hn::Set(d, std::numbers::log2e)), rounder);
  const auto exponent = hn::Sub(rounded, rounder);
  const auto r = hn::Sub(hn::Sub(x, hn::Mul(exponent, hn::Set(d, kLn2High))),
                         hn::Mul(exponent, hn::Set(d, kLn2Low)));
  // The (6, 6) Pade approximant of exp(r).
  const auto r2 = hn::Mul(r, r);
  const auto even = Polynomial(d, r2, 1, 5.0 / 44, 1.0 / 792, 1.0 / 665280);
  const auto odd = hn::Mul(r, Polynomial(d, r2, 0.5, 1.0 / 66, 1.0 / 15840));
  const auto y = TimesPowerOfTwo(d, hn::Div(hn::Add(even, odd), hn::Sub(even, odd)), rounded);
  return hn::IfThenZeroElse(hn::Lt(input, lowest), y);
}

void ExpLanes(const double* in, double* out, Index n) {
  ForEachVector<double>(n, [&](auto d, Index i) HWY_ATTR {
    hn::StoreU(Exponential(d, hn::LoadU(d, in + i)), d, out + i);
  });
}

void ExpWeightsLanes(const Batch& scores, const double* rates, double* out, double* totals) {
  const Index rows = scores.rows();
  const Index stride = scores.replicas();
  const double* const in = scores.data();
  if (stride == 1) {
    ForEachVector<double>(rows, [&](auto d, Index k) HWY_ATTR {
      hn::StoreU(Exponential(d, hn::Mul(hn::Set(d, *rates), hn::LoadU(d, in + k))), d, out + k);
    });
    *totals = std::accumulate(out, out + rows, 0.0);
    return;
  }
  ForEachVector<double>(stride, [&](auto d, Index r) HWY_ATTR {
    const auto rate = hn::LoadU(d, rates + r);
    auto total = hn::Zero(d);
    for (Index cell = r; cell < rows * stride; cell += stride) {
      const auto weight = Exponential(d, hn::Mul(rate, hn::LoadU(d, in + cell)));
      hn::StoreU(weight, d, out + cell);
      total = hn::Add(total, weight);
    }
    hn::StoreU(total, d, totals + r);
  });
}

void LogLanes(const double* in, double* out, Index n) {
  using Limits = std::numeric_limits<double>;
  ForEachVector<double>(n, [&](auto d, Index i) HWY_ATTR {
    const auto x = hn::LoadU(d, in + i);
    auto exponent = hn::Zero(d);
    const auto s = ReduceForLog(d, x, exponent);
    const auto series = Polynomial(d, hn::Mul(s, s), 2, 2.0 / 3, 2.0 / 5, 2.0 / 7, 2.0 / 9,
                                   2.0 / 11, 2.0 / 13, 2.0 / 15, 2.0 / 17, 2.0 / 19);
    const auto y = hn::Add(hn::Mul(exponent, hn::Set(d, kLn2High)),
                           hn::Add(hn::Mul(exponent, hn::Set(d, kLn2Low)), hn::Mul(s, series)));
    const auto underflows = hn::Lt(x, hn::Set(d, Limits::min()));
    hn::StoreU(hn::IfThenElse(underflows, hn::Set(d, -Limits::infinity()), y), d, out + i);
  });
}

}  // namespace hannan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hannan {

HWY_EXPORT(ExpLanes);
HWY_EXPORT(LogLanes);
HWY_EXPORT(ExpWeightsLanes);

void ComputeExpWeights(const Batch& scores, const Batch& rates, Batch& weights, Batch& totals) {
  HWY_DYNAMIC_DISPATCH(ExpWeightsLanes)(scores, rates.data(), weights.data(), totals.data());
}

void Exp(const Batch& x, Batch& out) {
  HWY_DYNAMIC_DISPATCH(ExpLanes)(x.data(), out.data(), x.size());
}

void Log(const Batch& x, Batch& out) {
  HWY_DYNAMIC_DISPATCH(LogLanes)(x.data(), out.data(), x.size());
}

double Exp(double x) {
  HWY_DYNAMIC_DISPATCH(ExpLanes)(&x, &x, 1);
  return x;
}

double Log(double x) {
  HWY_DYNAMIC_DISPATCH(LogLanes)(&x, &x, 1);
  return x;
}

}  // namespace hannan
#endif
