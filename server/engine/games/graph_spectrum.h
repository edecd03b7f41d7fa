#pragma once

#include "server/engine/model/graph.h"

// Eigenvalues of S = factor (W + W^T) / 2, where W is a graph's weighted adjacency matrix.
namespace hannan {

// Returns the largest absolute row sum of S, which bounds every eigenvalue.
double BoundEigenvalues(const Graph& graph, double factor);

// Returns the largest eigenvalue, by the Lanczos method. If that converges slowly, as on a long
// ring, the result errs upwards.
double ComputeLargestEigenvalue(const Graph& graph, double factor);

}  // namespace hannan
