// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3") and
// the variates made from its words.
#include <numbers>

#include "common/kernels/kernels.h"
#include "common/kernels/targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "common/kernels/variates.cc"
#include "hwy/foreach_target.h"
#include "common/kernels/lanes-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace hannan::HWY_NAMESPACE {

constexpr int kPhiloxRounds = 10;
constexpr std::uint32_t kKeyIncrements[] = {0x9E3779B9U, 0xBB67AE85U};  // Added in each round.
constexpr Index kChunkSize = 128;  // Blocks per pass: their words stay in the first-level cache.
using Words = std::uint32_t[4][kChunkSize];
using Wide = hn::CappedTag<std::uint64_t, PhiloxBlocks::kPadding / 2>;
using Word = hn::Vec<Wide>;  // One word in the low half of each lane; the high half is ignored.

HWY_INLINE Word Multiply(Word word, std::uint32_t factor) {
#if HWY_TARGET == HWY_SCALAR
  return Word((word.raw & 0xFFFFFFFFU) * factor);
#else
  const hn::Repartition<std::uint32_t, Wide> halves;
  return hn::MulEven(hn::BitCast(halves, word), hn::Set(halves, factor));
#endif
}

HWY_INLINE void PhiloxRound(Word key0, Word key1, Word& c0, Word& c1, Word& c2, Word& c3) {
  const Word product0 = Multiply(c0, 0xD2511F53U);
  const Word product1 = Multiply(c2, 0xCD9E8D57U);
  c0 = hn::Xor(hn::ShiftRight<32>(product1), hn::Xor(c1, key0));
  c2 = hn::Xor(hn::ShiftRight<32>(product0), hn::Xor(c3, key1));
  c1 = product1;
  c3 = product0;
}

HWY_INLINE void AdvanceKey(Word& key0, Word& key1) {
  key0 = hn::Add(key0, hn::Set(Wide(), kKeyIncrements[0]));
  key1 = hn::Add(key1, hn::Set(Wide(), kKeyIncrements[1]));
}

// Calls callback(words, first, n) on each chunk of n blocks.
template <class Callback>
HWY_INLINE void ForEachChunk(const PhiloxBlocks& blocks, const Callback& callback) {
  const Wide d;
  const auto lanes = static_cast<Index>(hn::Lanes(d));
  std::uint64_t keys[kPhiloxRounds][2];
  for (std::uint64_t i = 0; i < kPhiloxRounds; ++i) {
    keys[i][0] = blocks.key + i * kKeyIncrements[0];
    keys[i][1] = (blocks.key >> 32) + i * kKeyIncrements[1];
  }
  HWY_ALIGN Words words;
  const auto load = [&](Index i, Word& c0, Word& c1, Word& c2, Word& c3) HWY_ATTR {
    constexpr int kRowBits = PhiloxBlocks::kGroupOffsetShift - PhiloxBlocks::kRowShift;
    c0 = hn::LoadU(d, blocks.addresses + i);
    c1 = hn::And(hn::ShiftRight<PhiloxBlocks::kRowShift>(c0), hn::Set(d, (1U << kRowBits) - 1));
    c2 = hn::Add(hn::ShiftRight<PhiloxBlocks::kGroupOffsetShift>(c0), hn::Set(d, blocks.group));
    c3 = hn::Set(d, blocks.stream);
  };
  const auto store = [&](Index i, Word c0, Word c1, Word c2, Word c3) HWY_ATTR {
    const hn::Rebind<std::uint32_t, Wide> narrow;
    hn::Store(hn::TruncateTo(narrow, c0), narrow, words[0] + i);
    hn::Store(hn::TruncateTo(narrow, c1), narrow, words[1] + i);
    hn::Store(hn::TruncateTo(narrow, c2), narrow, words[2] + i);
    hn::Store(hn::TruncateTo(narrow, c3), narrow, words[3] + i);
  };
  for (Index first = 0; first < blocks.count; first += kChunkSize) {
    const Index n = std::min(kChunkSize, blocks.count - first);
    // Two vectors at once hide the latency of the multiplications.
    for (Index i = 0; i < n; i += 2 * lanes) {
      Word a0, a1, a2, a3, b0, b1, b2, b3;
      load(first + i, a0, a1, a2, a3);
      load(first + i + lanes, b0, b1, b2, b3);
      if (blocks.keys == nullptr) {
        for (const auto& key : keys) {
          PhiloxRound(hn::Set(d, key[0]), hn::Set(d, key[1]), a0, a1, a2, a3);
          PhiloxRound(hn::Set(d, key[0]), hn::Set(d, key[1]), b0, b1, b2, b3);
        }
      } else {
        Word a_key0 = hn::LoadU(d, blocks.keys + first + i);
        Word b_key0 = hn::LoadU(d, blocks.keys + first + i + lanes);
        Word a_key1 = hn::ShiftRight<32>(a_key0);
        Word b_key1 = hn::ShiftRight<32>(b_key0);
        for (int round = 0; round < kPhiloxRounds; ++round) {
          PhiloxRound(a_key0, a_key1, a0, a1, a2, a3);
          PhiloxRound(b_key0, b_key1, b0, b1, b2, b3);
          AdvanceKey(a_key0, a_key1);
          AdvanceKey(b_key0, b_key1);
        }
      }
      store(i, a0, a1, a2, a3);
      store(i + lanes, b0, b1, b2, b3);
    }
    callback(words, first, n);
  }
}

void UniformLanes(const PhiloxBlocks& blocks, double* out) {
  ForEachChunk(blocks, [&](const Words& words, Index first, Index n) HWY_ATTR {
    for (Index w = 0; w < 4; ++w) {
      double* const destination = out + w * blocks.count + first;
      // Signed words convert in one instruction.
      for (Index i = 0; i < n; ++i) {
        destination[i] =
            static_cast<std::int32_t>(words[w][i] ^ 0x80000000U) * 0x1p-32 + (0.5 + 0x1p-33);
      }
    }
  });
}

HWY_INLINE void BoxMuller(const std::uint32_t* radius_words, const std::uint32_t* angle_words,
                          Index n, float* out0, float* out1) {
  const hn::CappedTag<float, PhiloxBlocks::kPadding> d;
  const hn::RebindToUnsigned<decltype(d)> bits;
  const hn::RebindToSigned<decltype(d)> integers;
  for (Index i = 0; i < n; i += static_cast<Index>(hn::Lanes(d))) {
    // radius = sqrt(-2 ln u) for u = (the top 31 bits + 0.5) / 2^31.
    const auto top_bits =
        hn::BitCast(integers, hn::ShiftRight<1>(hn::Load(bits, radius_words + i)));
    const auto u = Polynomial(d, hn::ConvertTo(d, top_bits), 0x1p-32, 0x1p-31);
    auto exponent = hn::Zero(d);
    const auto s = ReduceForLog(d, u, exponent);
    const auto series = Polynomial(d, hn::Mul(s, s), -4, -4.0 / 3, -4.0 / 5, -4.0 / 7);
    const auto radius = hn::Sqrt(hn::Add(
        hn::Mul(exponent, hn::Set(d, -2 * std::numbers::ln2_v<float>)), hn::Mul(s, series)));
    // The word is an angle within +-pi/4. Its two lowest bits choose the quarter of the circle.
    const auto word = hn::Load(bits, angle_words + i);
    const auto angle = hn::Mul(hn::ConvertTo(d, hn::BitCast(integers, word)),
                               hn::Set(d, std::numbers::pi_v<float> * 0x1p-33F));
    const auto a2 = hn::Mul(angle, angle);
    const auto sine = hn::Mul(angle, Polynomial(d, a2, 1, -1.0 / 6, 1.0 / 120, -1.0 / 5040));
    const auto cosine = hn::Xor(Polynomial(d, a2, 1, -0.5, 1.0 / 24, -1.0 / 720, 1.0 / 40320),
                                hn::BitCast(d, hn::ShiftLeft<31>(word)));
    const auto swap = hn::RebindMask(d, hn::TestBit(word, hn::Set(bits, 2U)));
    hn::StoreU(hn::Mul(radius, hn::IfThenElse(swap, sine, cosine)), d, out0 + i);
    hn::StoreU(hn::Mul(radius, hn::IfThenElse(swap, cosine, sine)), d, out1 + i);
  }
}

void NormalLanes(const PhiloxBlocks& blocks, float* out) {
  const Index count = blocks.count;
  ForEachChunk(blocks, [&](const Words& words, Index first, Index n) HWY_ATTR {
    BoxMuller(words[0], words[1], n, out + first, out + count + first);
    BoxMuller(words[2], words[3], n, out + 2 * count + first, out + 3 * count + first);
  });
}

}  // namespace hannan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hannan {

HWY_EXPORT(UniformLanes);
HWY_EXPORT(NormalLanes);

void GenerateUniformVariates(const PhiloxBlocks& blocks, double* out) {
  HWY_DYNAMIC_DISPATCH(UniformLanes)(blocks, out);
}

void GenerateNormalVariates(const PhiloxBlocks& blocks, float* out) {
  HWY_DYNAMIC_DISPATCH(NormalLanes)(blocks, out);
}

}  // namespace hannan
#endif
