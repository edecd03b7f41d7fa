#pragma once

#include "common/batch.h"

// Per-replica arithmetic over the rows of a batch. `out`, `totals` and `indices` have one row. Sums
// run in row order for every batch size.
namespace hannan {

// y += a * x.
void Axpy(double a, const Batch& x, Batch& y);

void SumRows(const Batch& x, Batch& out);
void MaxRows(const Batch& x, Batch& out);
void Dot(const Batch& x, const Batch& y, Batch& out);

// sums += x, then MaxRows(sums, out).
void AddAndMaxRows(const Batch& x, Batch& sums, Batch& out);

// out = x[indices].
void SelectRows(const Batch& x, const IndexBatch& indices, Batch& out);

// Adds 1 to counts(k, r) for each member whose action in replica r is k. `indices` has the replicas
// of each member in turn.
void CountActions(const IndexBatch& indices, Batch& counts);

// Divides each replica by its sum, which is left in `totals`.
void Normalize(Batch& x, Batch& totals);

// x = exp(scores) / sum(exp(scores)). Shifts the scores so that the largest is 0, which changes no
// probability and keeps them precise, and leaves the denominator in `totals`. `x` may be `scores`.
void Softmax(Batch& scores, Batch& x, Batch& totals);

// out = ln softmax(scores), accurate even where the probability underflows.
void LogSoftmax(const Batch& scores, Batch& out);

}  // namespace hannan
