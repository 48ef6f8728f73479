// Decoding's two products on int8 pages, in integers. With four query heads a pass, widening to
// floats makes decoding wait for arithmetic; products of int16 take two elements a lane.
//
// A query is rounded to within 2^-15 of its largest element, and a weight to within 2^-15 of the
// sum of its step's weights. That is far below the error of the pages, and of a 16-bit output.
#if defined(FLOPGATE_DECODE_INTEGERS_INL) == \
    defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_DECODE_INTEGERS_INL
#undef FLOPGATE_DECODE_INTEGERS_INL
#else
#define FLOPGATE_DECODE_INTEGERS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "paged/decode_products-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// Turns a pass's queries from floats into int16, in place. Their scales follow the first of them.
inline void round_queries(float* queries, std::int64_t channels) {
  using Limits = std::numeric_limits<std::int32_t>;
  const auto most =
      static_cast<float>(std::min<std::int64_t>(32767, Limits::max() / (128 * channels)));
  for (std::int64_t head = 0; head < kPassHeads; ++head) {
    float* const row = queries + head * padded(channels);
    // Magnitudes are ordered as their bits are, and NaN comes last.
    std::int32_t largest = 0;
    for (std::int64_t i = 0; i < channels; ++i) {
      largest = std::max(largest, std::bit_cast<std::int32_t>(std::abs(row[i])));
    }
    const float scale = std::bit_cast<float>(largest) / most;
    const Floats d;
    const hn::Rebind<std::int16_t, Floats> shorts;
    const Vector inverse = hn::Set(d, std::isnormal(scale) ? 1 / scale : 0);
    for (std::int64_t i = 0; i < channels; i += kLanes) {
      HWY_ALIGN std::int16_t numbers[kLanes];
      hn::Store(hn::DemoteTo(shorts, hn::NearestInt(hn::Mul(hn::Load(d, row + i), inverse))),
                shorts, numbers);
      std::memcpy(reinterpret_cast<std::byte*>(row) + i * sizeof(std::int16_t), numbers,
                  sizeof numbers);
    }
    queries[padded(channels) / 2 + head] = scale;
  }
}

/// Puts weighted values back in order: `weigh_integers` leaves even fours of channels in one vector
/// of a pair, and odd fours in the other.
inline void interleave_fours(float* floats, std::int64_t count) {
  for (float* pair = floats; pair < floats + count; pair += kPairChannels) {
    float old[kPairChannels];
    std::copy_n(pair, kPairChannels, old);
    for (std::int64_t four = 0; four < kPairChannels / 4; ++four) {
      std::copy_n(old + four % 2 * kLanes + four / 2 * 4, 4, pair + four * 4);
    }
  }
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
using Ints = hn::RebindToSigned<Floats>;
using Shorts = hn::Repartition<std::int16_t, Floats>;

HWY_INLINE hn::Vec<Shorts> load_shorts(Row row) {
  const hn::Rebind<std::int8_t, Shorts> bytes;
  return hn::PromoteTo(Shorts(), hn::LoadU(bytes, reinterpret_cast<const std::int8_t*>(row)));
}

/// Adds the two products in each lane to `sum`. On x86 the second sum goes unused.
HWY_INLINE hn::Vec<Ints> add_pairs(hn::Vec<Shorts> a, hn::Vec<Shorts> b, hn::Vec<Ints> sum) {
  auto unused = hn::Zero(Ints());
  return in_register(hn::ReorderWidenMulAccumulate(Ints(), a, b, sum, unused));
}

/// `score_step`, with queries from `round_queries`.
template <int kChannels>
void score_integers(const Row* keys, std::int64_t any_channels, const float* queries, float scale,
                    float* scores, Prefetch& prefetch) {
  constexpr int kKeys = kSums / kPassHeads;
  const std::int64_t channels = kChannels == 0 ? any_channels : kChannels;
  const Floats d;
  const std::int64_t stride = padded(channels);
  const Vector scales = hn::Mul(hn::LoadDup128(d, queries + stride / 2), hn::Set(d, scale));
  Prefetch ahead = prefetch;
  for (const Row* const end = keys + kStepKeys; keys < end; keys += kKeys, scores += kSums) {
    hn::Vec<Ints> sums[kSums];
    for (auto& sum : sums) sum = hn::Zero(Ints());
#pragma GCC unroll 8
    for (std::int64_t channel = 0; channel < channels; channel += kPairChannels) {
      ahead.keep_up<kKeys * kPairChannels>();
      hn::Vec<Shorts> key[kKeys];
      for (int i = 0; i < kKeys; ++i) key[i] = load_shorts(keys[i] + channel);
#pragma GCC unroll 16
      for (int i = 0; i < kSums; ++i) {
        const Vector query = hn::Load(d, queries + i % kPassHeads * stride + channel / 2);
        sums[i] = add_pairs(key[i / kPassHeads], hn::BitCast(Shorts(), query), sums[i]);
      }
    }
    hn::Store(hn::Mul(hn::ConvertTo(d, sum_each<kLanes>(sums)), scales), d, scores);
  }
  prefetch = ahead;
}

/// Rounds a step's weights, [key][head], to `pairs` of int16 for keys half a step apart, and
/// writes each head's scale to the first lanes of `scales`.
HWY_INLINE void round_weights(const float* weights, std::int32_t* pairs, float* scales) {
  constexpr std::int64_t kHalf = kStepKeys / 2 * kPassHeads;
  const Floats d;
  // Unlike their largest, the sum keeps a NaN. It starts above zero so that it can divide.
  Vector sum = hn::Set(d, 1e-33F);
  for (std::int64_t at = 0; at < 2 * kHalf; at += kLanes) {
    sum = hn::Add(sum, hn::Abs(hn::Load(d, weights + at)));
  }
  sum = hn::Add(sum, hn::SwapAdjacentBlocks(sum));
  if constexpr (kLanes == 16) sum = hn::Add(sum, hn::ReverseBlocks(d, sum));
  hn::Store(hn::Mul(sum, hn::Set(d, 1.0F / 32767)), d, scales);
  const Vector inverse = hn::Div(hn::Set(d, 32767.0F), sum);
  for (std::int64_t at = 0; at < kHalf; at += kLanes) {
    const auto low = hn::NearestInt(hn::Mul(hn::Load(d, weights + at), inverse));
    const auto high = hn::NearestInt(hn::Mul(hn::Load(d, weights + kHalf + at), inverse));
    hn::Store(hn::OrAnd(hn::ShiftLeft<16>(high), low, hn::Set(Ints(), 0xFFFF)), Ints(), pairs + at);
  }
}

/// `weigh_step`, in the order of channels that `interleave_fours` undoes.
inline void weigh_integers(const Row* values, std::int64_t channels, const float* weights,
                           float* rows, Prefetch& prefetch) {
  constexpr std::int64_t kPairs = kStepKeys / 2;
  const Floats d;
  HWY_ALIGN std::int32_t pairs[kPairs * kPassHeads];
  HWY_ALIGN float scales[kLanes];
  round_weights(weights, pairs, scales);
  Prefetch ahead = prefetch;
  for (std::int64_t channel = 0; channel < channels; channel += kPairChannels) {
    hn::Vec<Ints> sums[2 * kPassHeads];
    for (auto& sum : sums) sum = hn::Zero(Ints());
#pragma GCC unroll 8
    for (std::int64_t key = 0; key < kPairs; ++key) {
      if (key % 2 == 0) ahead.keep_up<4 * kPairChannels>();
      const auto low = load_shorts(values[key] + channel);
      const auto high = load_shorts(values[key + kPairs] + channel);
      const hn::Vec<Shorts> both[] = {hn::InterleaveLower(Shorts(), low, high),
                                      hn::InterleaveUpper(Shorts(), low, high)};
#pragma GCC unroll 8
      for (int i = 0; i < 2 * kPassHeads; ++i) {
        const auto weight = hn::Set(Ints(), pairs[key * kPassHeads + i / 2]);
        sums[i] = add_pairs(both[i % 2], hn::BitCast(Shorts(), weight), sums[i]);
      }
    }
#pragma GCC unroll 8
    for (int i = 0; i < 2 * kPassHeads; ++i) {
      float* const at = rows + i / 2 * padded(channels) + channel + i % 2 * kLanes;
      hn::Store(hn::MulAdd(hn::ConvertTo(d, sums[i]), hn::Set(d, scales[i / 2]), hn::Load(d, at)),
                d, at);
    }
  }
  prefetch = ahead;
}

inline Products integer_products(std::int64_t channels) {
  return {channels == 128 ? &score_integers<128> : &score_integers<0>, &weigh_integers};
}
#else
inline Products integer_products(std::int64_t /*channels*/) {
  return {};
}
#endif

/// Whether rows that `load_pair` could read in place go through these products instead.
inline bool uses_integers(DType rows, DType call, std::int64_t heads, std::int64_t channels) {
  // Beyond this, sums would leave a query too few bits.
  constexpr std::int64_t kMostChannels = 992;
  return kLanes >= 8 && rows == DType::int8 && call != DType::f32 && heads == kPassHeads &&
         channels <= kMostChannels;
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
