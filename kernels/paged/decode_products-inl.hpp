// Decoding's two products. With one query for each head, channels fill the lanes, and keys and
// values are widened in registers on their way from the pages.
#if defined(FLOPGATE_DECODE_PRODUCTS_INL) == \
    defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_DECODE_PRODUCTS_INL
#undef FLOPGATE_DECODE_PRODUCTS_INL
#else
#define FLOPGATE_DECODE_PRODUCTS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <bit>
#include <cstdint>

#include "paged/step_walk.hpp"
#include "src/convert-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// Channels are loaded two vectors at a time.
inline constexpr std::int64_t kPairChannels = 2 * kLanes;

/// Enough independent sums to keep the multipliers busy, in whole vectors of scores.
inline constexpr int kSums = std::max<int>(8, kLanes);

/// Keeps GCC from loading a vector anew for each use, which makes loads the bottleneck.
template <typename V>
HWY_INLINE V in_register(V vector) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  asm("" : "+v"(vector.raw));
#endif
  return vector;
}

/// Loads kPairChannels channels. For bf16 `first` gets the even ones and `second` the odd ones,
/// which takes no shuffle.
template <DType kType>
HWY_INLINE void load_pair(Row row, std::int64_t channel, Vector& first, Vector& second) {
  const Floats d;
  const Row at = row + channel * size_of(kType);
  if constexpr (kType == DType::bf16) {
    const hn::RebindToUnsigned<Floats> words;
    const auto both = in_register(hn::LoadU(words, reinterpret_cast<const std::uint32_t*>(at)));
    first = hn::BitCast(d, hn::ShiftLeft<16>(both));
    second = hn::BitCast(d, hn::And(both, hn::Set(words, 0xFFFF0000)));
  } else if constexpr (kType == DType::fp16) {
    const hn::Rebind<hwy::float16_t, Floats> halves;
    const auto* const elements = reinterpret_cast<const hwy::float16_t*>(at);
    first = hn::PromoteTo(d, hn::LoadU(halves, elements));
    second = hn::PromoteTo(d, hn::LoadU(halves, elements + kLanes));
  } else if constexpr (kType == DType::int8) {
    const hn::Rebind<std::int8_t, Floats> bytes;
    const hn::RebindToSigned<Floats> numbers;
    const auto* const elements = reinterpret_cast<const std::int8_t*>(at);
    first = hn::ConvertTo(d, hn::PromoteTo(numbers, hn::LoadU(bytes, elements)));
    second = hn::ConvertTo(d, hn::PromoteTo(numbers, hn::LoadU(bytes, elements + kLanes)));
  } else {
    first = in_register(hn::LoadU(d, reinterpret_cast<const float*>(at)));
    second = in_register(hn::LoadU(d, reinterpret_cast<const float*>(at) + kLanes));
  }
}

/// Lane i holds a sum of lanes of vectors[i % kCount]; with kCount == kLanes, of all its lanes.
template <int kCount, typename V>
HWY_INLINE V sum_each(const V* vectors) {
  if constexpr (kCount == 1) {
    return vectors[0];
  } else {
    const hn::DFromV<V> d;
    const V a = sum_each<kCount / 2>(vectors);
    const V b = sum_each<kCount / 2>(vectors + kCount / 2);
#if HWY_TARGET != HWY_SCALAR
    if constexpr (kCount == 2) {
      return hn::Add(hn::InterleaveLower(d, a, b), hn::InterleaveUpper(d, a, b));
    } else if constexpr (kCount == 4) {
      const hn::Repartition<double, decltype(d)> twos;
      const auto x = hn::BitCast(twos, a), y = hn::BitCast(twos, b);
      return hn::Add(hn::BitCast(d, hn::InterleaveLower(twos, x, y)),
                     hn::BitCast(d, hn::InterleaveUpper(twos, x, y)));
    } else if constexpr (kCount == 8) {
      return hn::Add(hn::OddEvenBlocks(b, a), hn::SwapAdjacentBlocks(hn::OddEvenBlocks(a, b)));
    } else {
      return hn::Add(hn::ConcatLowerLower(d, b, a), hn::ConcatUpperUpper(d, b, a));
    }
#endif
  }
}

/// Writes the scores of kSums / kHeads keys, as [key][head].
template <DType kType, int kHeads>
HWY_INLINE void score_keys(const Row* keys, std::int64_t channels, const float* queries,
                           float scale, float* scores, Prefetch& ahead) {
  constexpr int kKeys = kSums / kHeads;
  const Floats d;
  const std::int64_t stride = padded(channels);
  Vector sums[kSums];
  for (Vector& sum : sums) sum = hn::Zero(d);
  for (std::int64_t channel = 0; channel < channels; channel += kPairChannels) {
    ahead.keep_up<kKeys * kPairChannels * size_of(kType)>();
    Vector halves[2][kKeys];
    for (int key = 0; key < kKeys; ++key) {
      load_pair<kType>(keys[key], channel, halves[0][key], halves[1][key]);
    }
#pragma GCC unroll 8
    for (int i = 0; i < 2 * kHeads; ++i) {
      const int half = i / kHeads, head = i % kHeads;
      const Vector query =
          in_register(hn::Load(d, queries + head * stride + channel + half * kLanes));
      for (int key = 0; key < kKeys; ++key) {
        sums[key * kHeads + head] = hn::MulAdd(halves[half][key], query, sums[key * kHeads + head]);
      }
    }
  }
  for (int i = 0; i < kSums; i += kLanes) {
    hn::Store(hn::Mul(sum_each<kLanes>(sums + i), hn::Set(d, scale)), d, scores + i);
  }
}

/// Adds a step's values, by `weights` [key][head], to kPairs pairs of channels of each head's row.
template <DType kType, int kHeads, int kPairs>
HWY_INLINE void add_values(const Row* values, std::int64_t channel, const float* weights,
                           float* rows, std::int64_t stride, Prefetch& ahead) {
  constexpr int kVectors = 2 * kPairs;
  const Floats d;
  Vector sums[kHeads * kVectors];
  for (Vector& sum : sums) sum = hn::Zero(d);
    // Unrolled further, the compiler gathers the prefetches into bursts.
#pragma GCC unroll 1
  for (std::int64_t first = 0; first < kStepKeys; first += 2) {
    ahead.keep_up<2 * kPairs * kPairChannels * size_of(kType)>();
#pragma GCC unroll 2
    for (std::int64_t key = first; key < first + 2; ++key) {
      Vector value[kVectors];
      for (int i = 0; i < kVectors; i += 2) {
        load_pair<kType>(values[key], channel + i * kLanes, value[i], value[i + 1]);
      }
#pragma GCC unroll 8
      for (int i = 0; i < kHeads * kVectors; ++i) {
        const Vector weight = hn::Set(d, weights[key * kHeads + i / kVectors]);
        sums[i] = hn::MulAdd(value[i % kVectors], weight, sums[i]);
      }
    }
  }
#pragma GCC unroll 8
  for (int i = 0; i < kHeads * kVectors; ++i) {
    float* const at = rows + i / kVectors * stride + channel + i % kVectors * kLanes;
    hn::Store(hn::Add(hn::Load(d, at), sums[i]), d, at);
  }
}

/// One pass over a step's keys. kChannels is `channels`, or 0 for any number.
template <DType kType, int kHeads, int kChannels>
void score_step(const Row* keys, std::int64_t channels, const float* queries, float scale,
                float* scores, Prefetch& prefetch) {
  Prefetch ahead = prefetch;
#pragma GCC unroll 1
  for (std::int64_t key = 0; key < kStepKeys; key += kSums / kHeads) {
    score_keys<kType, kHeads>(keys + key, kChannels == 0 ? channels : kChannels, queries, scale,
                              scores + key * kHeads, ahead);
  }
  prefetch = ahead;
}

/// One pass over a step's values.
template <DType kType, int kHeads>
void weigh_step(const Row* values, std::int64_t channels, const float* weights, float* rows,
                Prefetch& prefetch) {
  constexpr int kPairs = kPassHeads / kHeads;
  Prefetch ahead = prefetch;
  std::int64_t channel = 0;
  for (; channel + (kPairs - 1) * kPairChannels < channels; channel += kPairs * kPairChannels) {
    add_values<kType, kHeads, kPairs>(values, channel, weights, rows, padded(channels), ahead);
  }
  for (; kPairs > 1 && channel < channels; channel += kPairChannels) {
    add_values<kType, kHeads, 1>(values, channel, weights, rows, padded(channels), ahead);
  }
  prefetch = ahead;
}

/// Multiplies a step's scores or weights, [key][heads], by a factor for each key. With kGuarded,
/// zero times anything is zero.
template <bool kGuarded>
HWY_INLINE void scale_step(const float* factors, std::int64_t heads, float* scores) {
  const Floats d;
  const hn::RebindToSigned<Floats> numbers;
  const int shift = std::countr_zero(static_cast<std::uint64_t>(heads));
  for (std::int64_t key = 0; key < kStepKeys; key += kLanes) {
    const Vector of_keys = hn::LoadU(d, factors + key);
    for (std::int32_t first = 0; first < heads * kLanes; first += kLanes, scores += kLanes) {
      const auto places = hn::Add(hn::Iota(numbers, 0), hn::Set(numbers, first));
      const auto keys = hn::IndicesFromVec(d, hn::ShiftRightSame(places, shift));
      const Vector factor = hn::TableLookupLanes(of_keys, keys);
      hn::Store(kGuarded ? guarded_product(hn::Load(d, scores), factor)
                         : hn::Mul(hn::Load(d, scores), factor),
                d, scores);
    }
  }
}

struct Products {
  decltype(&score_step<DType::f32, 1, 0>) score;
  decltype(&weigh_step<DType::f32, 1>) weigh;
};

template <DType kType, int kHeads>
Products products_for([[maybe_unused]] std::int64_t channels) {
  Products products{&score_step<kType, kHeads, 0>, &weigh_step<kType, kHeads>};
  if constexpr (kLanes >= 8 && kHeads == kPassHeads) {
    if (channels == 64) products.score = &score_step<kType, kHeads, 64>;
    if (channels == 128) products.score = &score_step<kType, kHeads, 128>;
  }
  return products;
}

/// The query heads of a pass: 1, 2 or 4, and no more than a vector holds.
inline std::int64_t pass_heads(const Shape& shape) {
  return std::min({padded_group(shape), kPassHeads, kLanes});
}

template <DType kType>
Products products_for(std::int64_t heads, std::int64_t channels) {
  if constexpr (kLanes >= kPassHeads) {
    if (heads == kPassHeads) return products_for<kType, kPassHeads>(channels);
    if (heads == 2) return products_for<kType, 2>(channels);
  }
  return products_for<kType, 1>(channels);
}

inline Products products_for(DType dtype, std::int64_t heads, std::int64_t channels) {
  if constexpr (kHasF16c) {
    if (dtype == DType::fp16) return products_for<DType::fp16>(heads, channels);
  }
  if (dtype == DType::int8) return products_for<DType::int8>(heads, channels);
  if (dtype == DType::bf16) return products_for<DType::bf16>(heads, channels);
  return products_for<DType::f32>(heads, channels);
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
