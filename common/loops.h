#pragma once

#include "common/batch.h"
#include "common/simd.h"

// Loops with purely arithmetic bodies. The compiler vectorises each once per instruction set, and
// the set is chosen at run time, so update rules need no intrinsics. One call of a body must not
// read what another call writes.
namespace hannan {
namespace internal {

#ifdef __clang__
#define HANNAN_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define HANNAN_INDEPENDENT _Pragma("GCC ivdep") _Pragma("GCC unroll 2")
#endif

#ifdef __x86_64__
// `loop` is passed by reference: a by-value copy uses loads wider than the stores that built the
// closure, which stalls store forwarding. The local copy lets the captures stay in registers.
template <class Loop>
[[gnu::target("avx2"), gnu::flatten, gnu::noinline]] void RunAvx2(const Loop& loop) {
  const Loop copy = loop;
  copy();
}
template <class Loop>
[[gnu::target("avx512f,avx512vl,avx512dq,avx512bw"), gnu::flatten, gnu::noinline]] void RunAvx512(
    const Loop& loop) {
  const Loop copy = loop;
  copy();
}
#endif

template <class Loop>
[[gnu::always_inline]] inline void Run([[maybe_unused]] Index cells, const Loop& loop) {
#ifdef __x86_64__
  if (cells >= 4 && loop_width == LoopWidth::kAvx2) return RunAvx2(loop);
  if (cells >= 4 && loop_width == LoopWidth::kAvx512) return RunAvx512(loop);
#endif
  loop();
}

}  // namespace internal

// Calls loop(), compiled for the best instruction set. It handles about `cell_count` cells.
template <class Loop>
[[gnu::always_inline]] inline void RunVectorized(Index cell_count, const Loop& loop) {
  internal::Run(cell_count, loop);
}

// Calls body(i) for 0 <= i < n.
template <class Body>
[[gnu::always_inline]] inline void ForEach(Index n, Body body) {
  if (n == 1) return body(0);
  if (n == 2) return body(0), body(1);  // Cheaper than a vector loop's prologue.
  internal::Run(n, [=] {
    HANNAN_INDEPENDENT
    for (Index i = 0; i < n; ++i) body(i);
  });
}

// Calls body(row, replica) for every row and replica, row after row, so a call may also read what
// earlier rows of its own replica wrote: this is the loop for sums and maxima over rows.
template <class Body>
[[gnu::always_inline]] inline void ForEachRow(Index rows, Index replicas, Body body) {
  if (replicas == 1) {
    for (Index k = 0; k < rows; ++k) body(k, 0);
    return;
  }
  internal::Run(replicas, [=] {
    for (Index k = 0; k < rows; ++k) {
      HANNAN_INDEPENDENT
      for (Index r = 0; r < replicas; ++r) body(k, r);
    }
  });
}
template <class T, class Body>
[[gnu::always_inline]] inline void ForEachRow(const BasicBatch<T>& shape, Body body) {
  ForEachRow(shape.rows(), shape.replicas(), body);
}

// Calls body(row, replica) for every row and replica, in any order. With a single replica the SIMD
// lanes are rows.
template <class Body>
[[gnu::always_inline]] inline void ForEachCell(Index rows, Index replicas, Body body) {
  if (replicas == 1) return ForEach(rows, [=](Index k) { body(k, 0); });
  ForEachRow(rows, replicas, body);
}
template <class T, class Body>
[[gnu::always_inline]] inline void ForEachCell(const BasicBatch<T>& shape, Body body) {
  ForEachCell(shape.rows(), shape.replicas(), body);
}

// out = combine(... combine(start, term(0)) ..., term(rows - 1)), in each replica.
template <class Term, class Combine>
void Reduce(Index rows, double start, Batch& out, Term term, Combine combine) {
  if (out.size() == 1) {  // Keeps the running value in a register.
    for (Index k = 0; k < rows; ++k) start = combine(start, term(k, 0));
    out[0] = start;
    return;
  }
  // Combining several rows per pass reduces the loads and stores of `out`.
  const auto combine_two_rows = [=](double sum, Index k, Index r) {
    return combine(combine(sum, term(k, r)), term(k + 1, r));
  };
  Index first = 2 - rows % 2;
  if (first == 1) {
    ForEach(out.size(), [=, &out](Index r) { out[r] = combine(start, term(0, r)); });
  } else {
    ForEach(out.size(), [=, &out](Index r) { out[r] = combine_two_rows(start, 0, r); });
  }
  if ((rows - first) % 4 == 2) {
    ForEach(out.size(), [=, &out](Index r) { out[r] = combine_two_rows(out[r], first, r); });
    first += 2;
  }
  if (first == rows) return;
  ForEachRow((rows - first) / 4, out.size(), [=, &out](Index pass, Index r) {
    out[r] =
        combine_two_rows(combine_two_rows(out[r], first + 4 * pass, r), first + 4 * pass + 2, r);
  });
}

// std::max, std::min and std::clamp return references, which keeps loops from being vectorised.
inline double Max(double a, double b) { return a > b ? a : b; }
inline double Min(double a, double b) { return a < b ? a : b; }
inline double Clamp(double x, double low, double high) { return Min(Max(x, low), high); }
// Returns a / b, or 0 if b is not positive.
inline double DivideOrZero(double a, double b) {
  const double quotient = a / b;
  return b > 0 ? quotient : 0.0;
}

}  // namespace hannan
