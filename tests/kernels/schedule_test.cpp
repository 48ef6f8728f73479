#include "src/schedule.hpp"

#include "helpers.hpp"

namespace flopgate::attention::test {
namespace {

/// Each block's place within its head, in the order they are handed out.
std::vector<std::int64_t> block_order(const Shape& shape, const Mask& mask) {
  std::vector<std::int64_t> order;
  for (const detail::Block& block : detail::schedule({.shape = shape, .mask = mask})) {
    order.push_back(block.begin / detail::kBlockRows);
  }
  return order;
}

}  // namespace

TEST_CASE("the longest blocks of each head go first") {
  constexpr std::int64_t kLength = 3 * detail::kBlockRows;
  CHECK(block_order({1, 2, 2, kLength, kLength, 1, 1}, Mask::causal()) ==
        std::vector<std::int64_t>{2, 1, 0, 2, 1, 0});
  CHECK(block_order({1, 1, 1, kLength + 1, kLength + 1, 1, 1}, Mask::causal()) ==
        std::vector<std::int64_t>{2, 1, 0, 3});
}

TEST_CASE("the query heads of a group share one pass over its keys") {
  CHECK(block_order({1, 32, 2, 1, 1000, 1, 1}, Mask::causal()).size() == 2);
}

}  // namespace flopgate::attention::test
