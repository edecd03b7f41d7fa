#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "common/batch.h"

// Counter-based random numbers: a variate is a function of (key, purpose, row, replica, round)
// only, so it does not depend on the caller, the order of calls or the batch size.
namespace hannan {

// Identifies a stream. Streams that share a key must differ in purpose. Stored results depend on
// these numbers.
enum class Purpose : std::uint8_t {
  kAction = 0,
  kDirection = 1,
  kNoise = 2,
  kGame = 3,
  kSubstitute = 4,
  kDelivery = 5,
  kPhase = 6,
  kValue = 7,
  kState = 8,
  kStart = 9,
  kActionError = 10,
  kEnd = 11,
  kMatching = 12
};

// The keys of the players that share a batch. With n keys, a batch of n * count replicas consists
// of n consecutive segments, each covering the replicas first .. first + count - 1.
struct RandomKeys {
  RandomKeys() = default;
  RandomKeys(std::uint64_t key) : values{key} {}  // NOLINT(google-explicit-constructor)

  std::vector<std::uint64_t> values;
};

// `rows` independent variates per replica and round: uniform on (0, 1) in steps of 2^-32 for
// double, standard normal for float. Rounds may be read in any order; ascending is fastest.
template <class T>
class VariateStream {
 public:
  VariateStream(const RandomKeys& keys, Purpose purpose, Index rows, ReplicaRange replicas);

  // Returns the variates of `round` as [row][replica], valid until the next call.
  const T* At(int round) {
    // The four words of a Philox block serve four rounds in a row, so none is wasted.
    const Index group = (round - 1) >> 2;
    if (group < first_group_ || group >= first_group_ + group_count_) Generate(group);
    return &variates_((round - 1) & 3, (group - first_group_) * variates_per_round_);
  }

 private:
  void Generate(Index first_group);

  std::uint64_t key_;
  Purpose purpose_;
  Index variates_per_round_;
  // Groups of four rounds generated at once, to fill the SIMD lanes of a small batch.
  Index group_count_;
  Index first_group_;
  BasicBatch<std::uint64_t> addresses_;
  BasicBatch<std::uint64_t> block_keys_;  // One for each address. Empty if all have key_.
  BasicBatch<T> variates_;
};

using UniformStream = VariateStream<double>;
using NormalStream = VariateStream<float>;

// A uniformly random sign per replica and round. The bits of one uniform variate serve 32 rounds.
class SignStream {
 public:
  SignStream(const RandomKeys& keys, Purpose purpose, ReplicaRange replicas)
      : uniforms_(keys, purpose, 1, replicas), bits_(1, replicas.count) {}

  // Returns a function from a replica to -1.0 (bit 1) or 1.0 (bit 0), valid until the next call.
  auto At(int round) {
    if (const int word = ((round - 1) >> 5) + 1; word != word_) LoadWord(word);
    return
        [bits = bits_.data(), bit_index = static_cast<std::uint64_t>((round - 1) & 31)](Index r) {
          const std::uint64_t sign = bits[r] << bit_index & 1ULL << 63;
          return std::bit_cast<double>(sign | std::bit_cast<std::uint64_t>(1.0));
        };
  }

 private:
  void LoadWord(int word);

  UniformStream uniforms_;
  int word_ = 0;
  BasicBatch<std::uint64_t> bits_;  // The bits of variate `word_`, most significant first.
};

}  // namespace hannan
