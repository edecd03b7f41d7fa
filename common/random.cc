#include "common/random.h"

#include <type_traits>

#include "common/kernels/kernels.h"
#include "common/loops.h"

namespace hannan {

template <class T>
VariateStream<T>::VariateStream(const RandomKeys& keys, Purpose purpose, Index rows,
                                ReplicaRange replicas)
    : key_(keys.values[0]),
      purpose_(purpose),
      variates_per_round_(rows * replicas.count),
      group_count_(std::max<Index>(1, 64 / variates_per_round_)),
      first_group_(-group_count_) {
  constexpr Index kPadding = PhiloxBlocks::kPadding;
  const Index block_count =
      (group_count_ * variates_per_round_ + kPadding - 1) / kPadding * kPadding;
  const Index key_count = std::ssize(keys.values);
  addresses_ = BasicBatch<std::uint64_t>(1, block_count);
  if (key_count > 1) block_keys_ = addresses_;
  variates_ = BasicBatch<T>(4, block_count);
  const Index replicas_per_key = replicas.count / key_count;
  Index i = 0;
  for (Index group_offset = 0; group_offset < group_count_; ++group_offset) {
    for (Index row = 0; row < rows; ++row) {
      for (const std::uint64_t key : keys.values) {
        if (key_count > 1) std::fill_n(&block_keys_[i], replicas_per_key, key);
        for (Index r = 0; r < replicas_per_key; ++r) {
          addresses_[i++] = (group_offset << PhiloxBlocks::kGroupOffsetShift) |
                            (row << PhiloxBlocks::kRowShift) | (replicas.first + r);
        }
      }
    }
  }
}

template <class T>
void VariateStream<T>::Generate(Index first_group) {
  first_group_ = first_group;
  const PhiloxBlocks blocks{.key = key_,
                            .group = static_cast<std::uint32_t>(first_group),
                            .stream = static_cast<std::uint32_t>(purpose_),
                            .addresses = addresses_.data(),
                            .count = addresses_.size(),
                            .keys = block_keys_.size() > 0 ? block_keys_.data() : nullptr};
  if constexpr (std::is_same_v<T, double>) {
    GenerateUniformVariates(blocks, variates_.data());
  } else {
    GenerateNormalVariates(blocks, variates_.data());
  }
}

template class VariateStream<double>;
template class VariateStream<float>;

void SignStream::LoadWord(int word) {
  word_ = word;
  // The mantissa of 1 + u holds the bits of u, after 12 bits of sign and exponent.
  ForEach(bits_.size(), [u = uniforms_.At(word), bits = bits_.data()](Index r) {
    bits[r] = std::bit_cast<std::uint64_t>(1 + u[r]) << 12;
  });
}

}  // namespace hannan
