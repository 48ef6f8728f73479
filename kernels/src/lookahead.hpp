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
  /// Forgets the rows that were not reached.
  void clear() { next_ = count_ = 0; }

  void add(const void* row, std::int64_t bytes) {
    rows_[count_++] = {static_cast<const std::byte*>(row), bytes};
  }

  /// The rows of `keys`, at most a tile of them.
  template <typename Void>
  void add_keys(const Placed<Void>& tensor, const Head& head, KeyRange keys,
                std::int64_t channels) {
    const std::int64_t bytes = channels * size_of(head.operation->dtype);
    for (std::int64_t key = keys.begin; key < keys.end; ++key) add(head.key_in(tensor, key), bytes);
  }

  template <typename Void>
  void add_rows(const Placed<Void>& tensor, const Block& block, std::int64_t channels) {
    const std::int64_t bytes = channels * size_of(block.head->operation->dtype);
    for (std::int64_t row = block.begin; row < block.end; ++row)
      add(block.head->row_in(tensor, row), bytes);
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

  /// The next tile's K and V, or else the block's output; and the running sums and the final rows
  /// of this tile's gradients.
  std::array<Row, std::max(2 * kTileKeys, kBlockRows) + 4 * kTileKeys> rows_;
  std::size_t count_ = 0;
  std::size_t next_ = 0;
};

}  // namespace flopgate::attention::detail
