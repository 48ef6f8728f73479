// The pieces that decoding is cut into, and the memory of each.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>

#include "src/arena.hpp"
#include "src/problem.hpp"

namespace flopgate::attention::detail {

/// Splits end at multiples of this, so no bit depends on the batch or on the threads.
inline constexpr std::int64_t kSplitKeys = 512;

/// Keys that all of a group's query heads go through while they are in the first cache.
inline constexpr std::int64_t kStepKeys = 16;

/// The most KV heads that go through a split together. They lie side by side in a page, and memory
/// is far faster in long runs. Each is computed as if it were alone.
inline constexpr std::int64_t kSplitHeads = 8;

/// The most query heads in registers at a time.
inline constexpr std::int64_t kPassHeads = 4;

/// Rows of floats are padded to two of the widest vectors.
constexpr std::int64_t padded(std::int64_t channels) {
  return round_up(channels, 32);
}

/// The rows of a group, padded to whole passes.
constexpr std::int64_t padded_group(const Shape& shape) {
  const std::int64_t group = shape.heads / shape.kv_heads;
  return group <= 2 ? group : round_up(group, kPassHeads);
}

/// Attention over one split alone, for each query head of its group.
struct Partial {
  Partial(const Shape& shape, Arena& arena)
      : values(arena.take(padded_group(shape) * padded(shape.value_dim))),
        max(arena.take(padded_group(shape))),
        sum(arena.take(padded_group(shape))) {}

  /// Makes it that of no keys.
  void clear(const Shape& shape) const {
    std::fill_n(values, padded_group(shape) * padded(shape.value_dim), 0.0F);
    std::fill_n(max, padded_group(shape), std::numeric_limits<float>::lowest());
    std::fill_n(sum, padded_group(shape), 0.0F);
  }

  float* values;  ///< [group][padded(value_dim)], weighted by e^(score - max)
  float* max;
  float* sum;  ///< Of the weights.
};

/// Some keys of adjacent KV heads of one request.
struct Split {
  std::span<const Head> heads;
  KeyRange keys;
  std::int64_t first_partial;  ///< Each head has one.

  /// The keys, widened to whole steps.
  KeyRange steps() const {
    return {keys.begin - keys.begin % kStepKeys, round_up(keys.end, kStepKeys)};
  }
};

/// One thread's memory.
struct DecodeScratch {
  DecodeScratch(const Shape& shape, Arena& arena)
      : rows(std::min(shape.kv_heads, kSplitHeads) * padded_group(shape)),
        queries(arena.take(rows * padded(shape.head_dim))),
        scores(arena.take(rows * kScoreKeys)),
        staged(arena.take(kStepKeys * padded(std::max(shape.head_dim, shape.value_dim)))),
        guarded(arena.take((kPassHeads + 1) * padded(shape.value_dim))) {}

  /// A step more than a split, which keeps the passes' scores out of each other's cache sets.
  static constexpr std::int64_t kScoreKeys = kSplitKeys + kStepKeys;

  std::int64_t rows;
  float* queries;  ///< [rows][padded(head_dim)]
  float* scores;   ///< [passes][kScoreKeys][heads of a pass]
  float* staged;   ///< A step's rows as floats, where they cannot be read in place.
  float* guarded;  ///< A pass's weighted values, then a row of zeros.
};

/// The floats of one `Part`.
template <typename Part>
std::int64_t floats_of(const Shape& shape) {
  Arena counter;
  Part{shape, counter};
  return counter.used();
}

}  // namespace flopgate::attention::detail
