// Which keys a query sees. Query i stands at position i + key_len - query_len, so the last query
// lines up with the last key.
#pragma once

#include <cstdint>

namespace flopgate::attention {

enum class MaskKind { none, causal, window, chunked };

struct Mask {
  MaskKind kind = MaskKind::none;
  std::int64_t size = 0;  ///< Keys in a window or a chunk.

  /// Every key.
  static constexpr Mask none() { return {MaskKind::none}; }

  /// The keys up to and including the query's position.
  static constexpr Mask causal() { return {MaskKind::causal}; }

  /// The last `keys` causal keys, the query's own included.
  static constexpr Mask window(std::int64_t keys) { return {MaskKind::window, keys}; }

  /// The causal keys of the query's own chunk; chunks of `keys` start at key 0.
  static constexpr Mask chunked(std::int64_t keys) { return {MaskKind::chunked, keys}; }
};

}  // namespace flopgate::attention
