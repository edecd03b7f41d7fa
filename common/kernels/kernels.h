#pragma once

#include <cstdint>

#include "common/batch.h"

// The hand-vectorised kernels. They use only correctly rounded operations, in a fixed order and
// with no fused multiply-add, so every CPU gives the same bits. That is also why exp and log are
// written here: the C library's and Highway's vary with the CPU and the release.
namespace hannan {

// out = exp(x) to a relative 1e-15; 0 below -690, exp(709) above 709. `out` may be `x`.
void Exp(const Batch& x, Batch& out);

// out = ln(x) to a relative 1e-15; -infinity below the smallest normal double. `out` may be `x`.
void Log(const Batch& x, Batch& out);

// Scalar overloads, with the same results.
double Exp(double x);
double Log(double x);

// weights = exp(rates[replica] * scores), and totals = their sums in row order.
void ComputeExpWeights(const Batch& scores, const Batch& rates, Batch& weights, Batch& totals);

// Draws each replica's row with probability proportional to `weights`, by inverting the cumulative
// sum at uniform[replica] in (0, 1). A row of weight 0 is never drawn.
void SampleCategorical(const Batch& weights, const double* uniform, IndexBatch& out);

// As SampleCategorical with weights exp(scores), computed in single precision (relative error about
// 1e-7). Shifts `scores` so that the largest is 0. `scratch` has the shape of `scores`.
void SampleSoftmax(Batch& scores, const double* uniform, BasicBatch<float>& scratch,
                   IndexBatch& out);

// As SampleCategorical with probabilities exploration / rows + (1 - exploration) * weights /
// totals. Writes the sums of the weights to `totals`, and 1 / the drawn row's probability to
// `inverse_probabilities`. Returns false if a total is outside [1 / kMaxWeightTotal,
// kMaxWeightTotal], where the weights may overflow or underflow.
inline constexpr double kMaxWeightTotal = 0x1p64;
bool SampleWithExploration(const Batch& weights, double exploration, const double* uniform,
                           Batch& totals, Batch& inverse_probabilities, IndexBatch& out);

// out(k, replica) = table[offsets[replica] + k].
void GatherRows(const double* table, const IndexBatch& offsets, Batch& out);

// Kernels that vectorise along a row require its length to be a multiple of kRowPadding.
inline constexpr Index kRowPadding = 8;
inline Index GetPaddedLength(Index length) {
  return (length + kRowPadding - 1) / kRowPadding * kRowPadding;
}

// For each of `replicas`: sums(replica, k) += table[offsets[replica] + k] - baseline[replica].
// `sums` has one padded row per replica, and `table` must be readable over that padded length.
void AddTableRows(const double* table, const IndexBatch& offsets, const Batch& baseline,
                  const ReplicaIndices& replicas, Batch& sums);

// Copy each replica's column of `batch` from, or to, the array at records[replica] + first.
void LoadColumns(double* const* records, Index first, Batch& batch);
void StoreColumns(double* const* records, Index first, const Batch& batch);

struct RowMax {
  double value;
  double second_value;  // The maximum over all other indices.
  std::int32_t index;   // The first index that holds `value`.
};

// Writes the maximum of row row_indices[i] to maxima[i]. Rows must be padded with -infinity.
void FindRowMaxima(const Batch& rows, std::span<const Index> row_indices, RowMax* maxima);

enum class SumConstraint : std::uint8_t { kExactly, kAtMost };

// Projects each replica onto the points x >= 0 whose sum is exactly, or at most, `total`.
void ProjectOnSimplex(Batch& x, SumConstraint constraint, double total);

// A sequence of Philox4x32-10 blocks. Block i has the counter (replica, row, group + group_offset,
// stream), where replica, row and group_offset are packed into addresses[i].
struct PhiloxBlocks {
  static constexpr Index kPadding = 16;  // `count` is a multiple of this.
  static constexpr int kRowShift = 32;
  static constexpr int kGroupOffsetShift = 56;

  std::uint64_t key;
  std::uint32_t group;
  std::uint32_t stream;
  const std::uint64_t* addresses;
  Index count;
  const std::uint64_t* keys = nullptr;  // If set, each block's own key, in place of `key`.
};

// out[w * count + i] = (word w of block i + 0.5) / 2^32.
void GenerateUniformVariates(const PhiloxBlocks& blocks, double* out);

// Standard normal variates in the same layout, by Box-Muller on words 0, 1 and on words 2, 3.
void GenerateNormalVariates(const PhiloxBlocks& blocks, float* out);

}  // namespace hannan
