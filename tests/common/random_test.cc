#include "common/random.h"

#if __has_include(<Random123/philox.h>)
#include <Random123/philox.h>
#endif

#include <numbers>

#include "server/engine/base/secrets.h"
#include "tests/support/support.h"

namespace hannan {
namespace {

#if __has_include(<Random123/philox.h>)

constexpr std::uint64_t kKey = 0x0123456789ABCDEF;

r123::Philox4x32::ctr_type ComputeReferenceBlock(Index replica, Index row, int round) {
  return r123::Philox4x32()({{static_cast<std::uint32_t>(replica), static_cast<std::uint32_t>(row),
                              static_cast<std::uint32_t>((round - 1) / 4), 2}},
                            {{0x89ABCDEF, 0x01234567}});
}

// Calls check(variate, replica, row, round) in batches of many shapes, at rounds out of order.
template <class T, class Check>
void ForEachVariate(const Check& check) {
  ForEachSimd([&] {
    for (const auto& [rows, count] : {std::pair(1, 1), {3, 1}, {2, 7}, {10, 33}}) {
      VariateStream<T> stream(kKey, Purpose::kNoise, rows, {.first = 1000, .count = count});
      for (const int round : {1, 2, 3, 4, 5, 256, 257, 2'000'000'000, 6}) {
        const T* variates = stream.At(round);
        for (int i = 0; i < rows * count; ++i) {
          check(variates[i], 1000 + i % count, i / count, round);
        }
      }
    }
  });
}

TEST(Random, UniformsMatchRandom123PhiloxWords) {
  ForEachVariate<double>([](double u, Index replica, Index row, int round) {
    ASSERT_EQ(u, (ComputeReferenceBlock(replica, row, round)[(round - 1) % 4] + 0.5) / 0x1p32);
  });
}

TEST(Random, NormalsAreBoxMullerTransformOfPhiloxWords) {
  ForEachVariate<float>([](double z, Index replica, Index row, int round) {
    const auto block = ComputeReferenceBlock(replica, row, round);
    const int word = (round - 1) % 4;
    const std::uint32_t angle_bits = block[word | 1];
    const double radius = std::sqrt(-2 * std::log(((block[word & 2] >> 1) + 0.5) / 0x1p31));
    const double angle = static_cast<std::int32_t>(angle_bits) * std::numbers::pi / 0x1p33;
    const bool sine = ((angle_bits & 2) != 0) != ((word & 1) != 0);
    ASSERT_NEAR(
        z, radius * (sine ? std::sin(angle) : std::cos(angle) * ((angle_bits & 1) != 0 ? -1 : 1)),
        1e-5);
  });
}

TEST(Random, SignsArePhiloxBitsMostSignificantFirst) {
  SignStream signs(kKey, Purpose::kNoise, {.first = 1000, .count = 3});
  for (int round = 1; round <= 300; ++round) {
    const int word = (round - 1) / 32;
    for (Index r = 0; r < 3; ++r) {
      const std::uint32_t bits = ComputeReferenceBlock(1000 + r, 0, word + 1)[word % 4];
      ASSERT_EQ(signs.At(round)(r), (bits >> (31 - (round - 1) % 32) & 1) != 0 ? -1 : 1) << round;
    }
  }
}

#else
TEST(Random, MatchesRandom123Philox) { GTEST_SKIP() << "Random123 is not installed"; }
#endif

TEST(DeriveKey, ReturnsPrefixOfSha256Digest) {
  // printf hannan/7/seat/0 | sha256sum
  EXPECT_EQ(DeriveKey(7, "seat", 0), 0x30C45CA73FDAD19AU);
}

}  // namespace
}  // namespace hannan
