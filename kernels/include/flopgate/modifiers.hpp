// What models do to the scores before the softmax. With s = scale q.k, the score of a query at
// position p and key j is
//
//   soft_cap tanh(s / soft_cap) - alibi_slopes[head] |p - j| + bias
//
// and the query sees the key if both the call's `Mask` and `visible` show it. With `Packing`, a
// bias and a block mask are indexed by the packed tokens.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "flopgate/tensor.hpp"

namespace flopgate::attention {

/// A boolean mask whose entries each cover a block of queries and keys. Hidden blocks cost no work:
/// in each tile of 96 keys, a panel of up to 32 rows computes from the first key that one of them
/// sees to the last. The query heads of a KV head share panels, so they do the union of their work.
struct BlockMask {
  /// [batch][heads][query blocks][key blocks]; 0 hides a block. The last blocks may be partial.
  std::span<const std::uint8_t> entries = {};
  std::optional<Strides> strides = std::nullopt;  ///< Absent: dense. A stride of 0 broadcasts.
  std::int64_t block_queries = 1;
  std::int64_t block_keys = 1;
};

/// Each is off while it is empty.
struct Modifiers {
  std::optional<float> soft_cap = std::nullopt;
  /// For each query head, the score of one more key, which all its queries see and whose value is
  /// zero. It counts in the log-sum-exp.
  std::span<const float> sinks = {};
  std::span<const float> alibi_slopes = {};  ///< For each query head. They get no gradient.
  /// [batch][heads][query_len][key_len], in f32 or the call's dtype. A stride of 0 broadcasts, and
  /// minus infinity hides a key, though it saves no work. A row whose every key has a huge finite
  /// bias, such as the lowest float, gets their mean, as in unfused attention.
  InputView bias = {};
  BlockMask visible = {};
};

}  // namespace flopgate::attention
