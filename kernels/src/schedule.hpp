// Cuts a call into blocks, in the order to hand them out: head by head, which keeps K and V in
// cache, and the longest first, so that threads finish together.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "problem.hpp"

namespace flopgate::attention::detail {

/// They point into the argument.
std::vector<Head> heads_of(const Operation& operation);
std::vector<Head> heads_of(const CheckedPaged& paged);

/// The bytes of one core's second cache, or a guess where the system does not tell.
std::int64_t second_cache_bytes();

/// The most rows for which a forward block's `bytes(rows)` stay in a cache of that size.
std::int64_t rows_for_cache(std::int64_t cache_bytes,
                            const std::function<std::int64_t(std::int64_t)>& bytes);

/// Blocks shrink from `rows` until each thread can have some. Their size changes no bit.
std::vector<Block> forward_blocks(std::span<const Head> heads, int threads,
                                  std::int64_t rows = kBlockRows);

/// Blocks decide the order of the sums in `d_k` and `d_v`, so their size is fixed. Each head's go
/// from its last rows to its first, and a head without rows has one empty block.
std::vector<Block> backward_blocks(std::span<const Head> heads);

/// The numbers of those blocks in the order to hand them out. A block cannot overtake the one
/// before it in its head, so as many heads as threads take turns.
std::vector<std::int64_t> backward_order(std::span<const Block> blocks, int threads);

}  // namespace flopgate::attention::detail
