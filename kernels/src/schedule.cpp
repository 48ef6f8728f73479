#include "schedule.hpp"

#include <algorithm>

namespace flopgate::attention::detail {
namespace {

std::vector<Block> blocks_of_one_head(const Problem& problem) {
  std::vector<Block> blocks;
  const std::int64_t rows = problem.rows_per_kv_head();
  for (std::int64_t row = 0; row < rows; row += kBlockRows) {
    blocks.push_back({.begin = row, .end = std::min(row + kBlockRows, rows)});
  }
  const auto work = [&](const Block& block) {
    return (block.end - block.begin) * problem.keys_of_any_row(block).size();
  };
  std::sort(blocks.begin(), blocks.end(),
            [&](const Block& a, const Block& b) { return work(a) > work(b); });
  return blocks;
}

}  // namespace

std::vector<Block> schedule(const Problem& problem) {
  const Shape& shape = problem.shape;
  if (shape.batch == 0 || shape.query_len == 0) return {};
  const std::vector<Block> pattern = blocks_of_one_head(problem);
  std::vector<Block> blocks;
  blocks.reserve(shape.batch * shape.kv_heads * pattern.size());
  for (std::int64_t batch = 0; batch < shape.batch; ++batch) {
    for (std::int64_t kv_head = 0; kv_head < shape.kv_heads; ++kv_head) {
      for (const Block& rows : pattern) blocks.push_back({batch, kv_head, rows.begin, rows.end});
    }
  }
  return blocks;
}

}  // namespace flopgate::attention::detail
