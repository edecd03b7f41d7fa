#include "common/rows.h"

#include <limits>

#include "common/kernels/kernels.h"
#include "common/loops.h"

namespace hannan {
void Axpy(double a, const Batch& x, Batch& y) {
  ForEach(y.size(), [&, a](Index i) { y[i] += a * x[i]; });
}

void SumRows(const Batch& x, Batch& out) {
  Reduce(x.rows(), 0, out, [&](Index k, Index r) { return x(k, r); }, std::plus<>());
}

void MaxRows(const Batch& x, Batch& out) {
  Reduce(
      x.rows(), -std::numeric_limits<double>::infinity(), out,
      [&](Index k, Index r) { return x(k, r); }, [](double a, double b) { return Max(a, b); });
}

void AddAndMaxRows(const Batch& x, Batch& sums, Batch& out) {
  Reduce(
      x.rows(), -std::numeric_limits<double>::infinity(), out,
      [&](Index k, Index r) { return sums(k, r) += x(k, r); },
      [](double a, double b) { return Max(a, b); });
}

void Dot(const Batch& x, const Batch& y, Batch& out) {
  Reduce(x.rows(), 0, out, [&](Index k, Index r) { return x(k, r) * y(k, r); }, std::plus<>());
}

void SelectRows(const Batch& x, const IndexBatch& indices, Batch& out) {
  for (Index r = 0; r < x.replicas(); ++r) out[r] = x(indices[r], r);
}

void CountActions(const IndexBatch& indices, Batch& counts) {
  const Index n = counts.replicas();
  // With one replica and few actions, a pass for each action avoids waiting for the last increment.
  if (n == 1 && counts.rows() <= 16) {
    return RunVectorized(indices.size(), [cells = indices.cells(), out = counts.cells()] {
      for (std::int32_t k = 0; k < std::ssize(out); ++k) {
        std::int32_t count = 0;
        for (const std::int32_t index : cells) count += index == k ? 1 : 0;
        out[k] += count;
      }
    });
  }
  for (Index first = 0; first < indices.size(); first += n) {
    for (Index r = 0; r < n; ++r) ++counts(indices[first + r], r);
  }
}

void Normalize(Batch& x, Batch& totals) {
  SumRows(x, totals);
  ForEachCell(x, [&](Index k, Index r) { x(k, r) /= totals[r]; });
}

void Softmax(Batch& scores, Batch& x, Batch& totals) {
  MaxRows(scores, totals);
  ForEachCell(scores, [&](Index k, Index r) { scores(k, r) -= totals[r]; });
  Exp(scores, x);
  Normalize(x, totals);
}

void LogSoftmax(const Batch& scores, Batch& out) {
  Batch shifted = scores;
  Batch totals(1, scores.replicas());
  Softmax(shifted, out, totals);
  Log(totals, totals);
  ForEachCell(out, [&](Index k, Index r) { out(k, r) = shifted(k, r) - totals[r]; });
}

}  // namespace hannan
