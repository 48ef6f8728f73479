#include "schedule.hpp"

#include <unistd.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

namespace flopgate::attention::detail {
namespace {

constexpr std::int64_t kBlocksPerThread = 2;

std::int64_t work_of(const Block& block) {
  return block.size() * block.seen_by_any().size();
}

std::vector<Head> for_each_kv_head(std::vector<Head> sequences, std::int64_t kv_heads) {
  std::ranges::stable_sort(sequences, std::greater(),
                           [](const Head& head) { return head.query_len * head.key_len; });
  std::vector<Head> heads;
  heads.reserve(sequences.size() * kv_heads);
  for (Head head : sequences) {
    for (head.kv_head = 0; head.kv_head < kv_heads; ++head.kv_head) heads.push_back(head);
  }
  return heads;
}

void add_blocks(const Head& head, std::int64_t rows, std::vector<Block>& blocks) {
  for (std::int64_t begin = round_up(head.rows(), rows) - rows; begin >= 0; begin -= rows) {
    blocks.push_back({&head, begin, std::min(begin + rows, head.rows())});
  }
}

std::int64_t count_blocks(std::span<const Head> heads, std::int64_t rows) {
  std::int64_t count = 0;
  for (const Head& head : heads) count += divide_up(head.rows(), rows);
  return count;
}

}  // namespace

std::vector<Head> heads_of(const Operation& operation) {
  const Shape& shape = operation.shape;
  const auto& [queries, keys] = operation.packing;
  std::vector<Head> sequences;
  if (queries.empty() && shape.query_len + shape.key_len > 0) {
    for (std::int64_t batch = 0; batch < shape.batch; ++batch) {
      sequences.push_back({.operation = &operation,
                           .batch = batch,
                           .query_len = shape.query_len,
                           .key_len = shape.key_len});
    }
  }
  for (std::size_t i = 1; i < queries.size(); ++i) {
    sequences.push_back({.operation = &operation,
                         .first_query = queries[i - 1],
                         .query_len = queries[i] - queries[i - 1],
                         .first_key = keys[i - 1],
                         .key_len = keys[i] - keys[i - 1]});
  }
  return for_each_kv_head(std::move(sequences), shape.kv_heads);
}

std::vector<Head> heads_of(const CheckedPaged& paged) {
  const Operation& operation = paged.call.operation;
  std::vector<Head> sequences;
  const bool ragged = !paged.query_offsets.empty();
  for (std::int64_t request = 0; request < paged.requests(); ++request) {
    if (paged.query_len(request) == 0) continue;
    sequences.push_back({.operation = &operation,
                         .batch = ragged ? 0 : request,
                         .first_query = ragged ? paged.query_offsets[request] : 0,
                         .query_len = paged.query_len(request),
                         .key_len = paged.key_len(request),
                         .pages = paged.table.indices.data() + paged.table.indptr[request],
                         .page_tokens = paged.page_tokens});
  }
  return for_each_kv_head(std::move(sequences), operation.shape.kv_heads);
}

std::int64_t second_cache_bytes() {
  constexpr std::int64_t kGuess = 512 << 10;
#ifdef _SC_LEVEL2_CACHE_SIZE
  static const std::int64_t reported = sysconf(_SC_LEVEL2_CACHE_SIZE);
  if (reported > 0) return reported;
#endif
  return kGuess;
}

std::int64_t rows_for_cache(std::int64_t cache_bytes,
                            const std::function<std::int64_t(std::int64_t)>& bytes) {
  // With fewer rows, staging each tile more often would cost more than the misses do.
  constexpr std::int64_t kLeastRows = 128;
  std::int64_t rows = kMostBlockRows;
  // The rest of the cache takes the next tile, which is being fetched.
  while (rows > kLeastRows && bytes(rows) > cache_bytes / 8 * 7) rows /= 2;
  return rows;
}

std::vector<Block> forward_blocks(std::span<const Head> heads, int threads, std::int64_t rows) {
  const std::int64_t wanted = threads > 1 ? kBlocksPerThread * threads : 1;
  // The longest blocks save little, so they are not worth leaving a thread idle at the end.
  if (rows > kBlockRows && count_blocks(heads, rows) < 4 * wanted) rows = kBlockRows;
  while (rows > kWidestPanel && count_blocks(heads, rows) < wanted) rows /= 2;

  std::vector<Block> blocks;
  for (const Head& head : heads) {
    const std::int64_t first = std::ssize(blocks);
    add_blocks(head, rows, blocks);
    std::ranges::sort(blocks.begin() + first, blocks.end(), std::greater(), work_of);
  }
  return blocks;
}

std::vector<Block> backward_blocks(std::span<const Head> heads) {
  std::vector<Block> blocks;
  for (const Head& head : heads) {
    if (head.rows() == 0) blocks.push_back({&head});
    add_blocks(head, kBlockRows, blocks);
  }
  return blocks;
}

std::vector<std::int64_t> backward_order(std::span<const Block> blocks, int threads) {
  std::vector<std::int64_t> order(blocks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int64_t i) {
    const Block& block = blocks[i];
    const std::int64_t wave = (block.head - blocks.front().head) / threads;
    return std::pair(wave, divide_up(block.head->rows() - block.end, kBlockRows));
  });
  return order;
}

}  // namespace flopgate::attention::detail
