#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <new>
#include <numeric>
#include <span>
#include <vector>

namespace hannan {

using Index = std::ptrdiff_t;

// The replicas first .. first + count - 1 of a match.
struct ReplicaRange {
  Index first = 0;
  Index count = 1;
};

// Column indices of a subset of a batch's replicas.
using ReplicaIndices = std::vector<Index>;
inline ReplicaIndices MakeIndexRange(Index count) {
  ReplicaIndices indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

// Starts every allocation on a cache line, so that vector loads do not straddle two.
template <class T>
struct AlignedAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{64};

  AlignedAllocator() = default;
  template <class U>
  explicit AlignedAllocator(const AlignedAllocator<U>& /*other*/) {}
  T* allocate(std::size_t n) { return static_cast<T*>(::operator new(n * sizeof(T), kAlignment)); }
  void deallocate(T* p, std::size_t /*n*/) { ::operator delete(p, kAlignment); }
  bool operator==(const AlignedAllocator&) const = default;
};

// One small vector per replica, stored [row][replica] with no padding, exactly as on the wire. SIMD
// lanes are replicas, and no replica's result depends on another's. Assigning a batch of the same
// size allocates nothing.
template <class T>
class BasicBatch {
 public:
  BasicBatch() = default;
  BasicBatch(Index rows, Index replicas, T value = T{})
      : rows_(rows), replicas_(replicas), storage_(rows * replicas, value) {}
  BasicBatch(const BasicBatch& other)
      : rows_(other.rows_),
        replicas_(other.replicas_),
        storage_(other.cells_, other.cells_ + size()) {}
  BasicBatch(BasicBatch&& other) noexcept { Swap(other); }
  BasicBatch& operator=(const BasicBatch& other) {
    if (size() != other.size()) return *this = BasicBatch(other);
    if (this != &other) std::copy_n(other.cells_, size(), cells_);
    rows_ = other.rows_;
    replicas_ = other.replicas_;
    return *this;
  }
  BasicBatch& operator=(BasicBatch&& other) noexcept {
    Swap(other);
    return *this;
  }

  // Makes the batch a view of `cells`. The caller owns that memory, which must outlive every use.
  void UseExternalStorage(T* cells) {
    cells_ = cells;
    if (!storage_.empty()) storage_ = decltype(storage_)();
  }

  Index rows() const { return rows_; }
  Index replicas() const { return replicas_; }
  Index size() const { return rows_ * replicas_; }

  T& operator()(Index row, Index replica) { return cells_[row * replicas_ + replica]; }
  const T& operator()(Index row, Index replica) const { return cells_[row * replicas_ + replica]; }
  // Cell i in storage order. In a batch of one row, that is replica i.
  T& operator[](Index i) { return cells_[i]; }
  const T& operator[](Index i) const { return cells_[i]; }

  T* data() { return cells_; }
  const T* data() const { return cells_; }
  std::span<T> cells() { return {cells_, cells_ + size()}; }
  std::span<const T> cells() const { return {cells_, cells_ + size()}; }
  std::span<T> row(Index k) { return cells().subspan(k * replicas_, replicas_); }
  std::span<const T> row(Index k) const { return cells().subspan(k * replicas_, replicas_); }

  void Fill(T value) { std::fill_n(cells_, size(), value); }

 private:
  void Swap(BasicBatch& other) noexcept {
    std::swap(rows_, other.rows_);
    std::swap(replicas_, other.replicas_);
    storage_.swap(other.storage_);
    std::swap(cells_, other.cells_);
  }

  Index rows_ = 0;
  Index replicas_ = 0;
  std::vector<T, AlignedAllocator<T>> storage_;
  T* cells_ = storage_.data();
};

using Batch = BasicBatch<double>;
using IndexBatch = BasicBatch<std::int32_t>;

// Returns a batch in which every replica holds `column`.
inline Batch Broadcast(std::span<const double> column, Index replicas) {
  Batch batch(std::ssize(column), replicas);
  for (Index k = 0; k < batch.rows(); ++k) std::ranges::fill(batch.row(k), column[k]);
  return batch;
}

}  // namespace hannan
