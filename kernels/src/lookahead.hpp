// Rows that will be needed soon. The products ask the cache for a few after each micro-kernel, so
// that their latency hides behind arithmetic; all at once, the requests would stall as loads do.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "problem.hpp"

namespace flopgate::attention::detail {

class Lookahead {
 public:
  /// Starts over with what a block reads after the tile at hand: K and V for the `next` keys, at
  /// most a tile of them. If there are none, it is the block's `channels` of `result` instead.
  void restart(const Block& block, KeyRange next, const Placed<const void>& k,
               const Placed<const void>& v, const Placed<void>& result, std::int64_t channels) {
    const Head& head = *block.head;
    const Shape& shape = head.operation->shape;
    next_ = count_ = 0;
    for (std::int64_t key = next.begin; key < next.end; ++key) {
      add(head.key_in(k, key), shape.head_dim * size_of(k.dtype));
      add(head.key_in(v, key), shape.value_dim * size_of(v.dtype));
    }
    if (next.size() > 0) return;
    for (std::int64_t row = block.begin; row < block.end; ++row)
      add(head.row_in(result, row), channels * size_of(result.dtype));
  }

  /// There is room for four more rows for each key of a tile.
  void add(const void* row, std::int64_t bytes) {
    rows_[count_++] = {static_cast<const std::byte*>(row), bytes};
  }

  /// Requests the next row, into L2.
  void step() {
    constexpr std::int64_t kCacheLine = 64;
    if (next_ == count_) return;
    const auto [row, bytes] = rows_[next_++];
    for (std::int64_t at = 0; at < bytes; at += kCacheLine) __builtin_prefetch(row + at, 0, 2);
    __builtin_prefetch(row + bytes - 1, 0, 2);
  }

 private:
  struct Row {
    const std::byte* data;
    std::int64_t bytes;
  };

  std::array<Row, std::max(2 * kTileKeys, kMostBlockRows) + 4 * kTileKeys> rows_;
  std::size_t count_ = 0;
  std::size_t next_ = 0;
};

}  // namespace flopgate::attention::detail
