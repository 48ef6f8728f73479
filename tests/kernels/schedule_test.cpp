#include "src/schedule.hpp"

#include "src/dispatch.hpp"
#include "support/catch.hpp"

namespace flopgate::attention::test {
namespace {

using Places = std::vector<std::int64_t>;

/// Each forward block's place within its head, in the order they are handed out.
Places block_order(const Shape& shape, int threads = 1) {
  const detail::Operation operation{.shape = shape, .mask = Mask::causal()};
  const std::vector<detail::Head> heads = detail::heads_of(operation);
  Places order;
  for (const detail::Block& block : detail::forward_blocks(heads, threads)) {
    order.push_back(block.begin / detail::kBlockRows);
  }
  return order;
}

/// The floats that the backward pass keeps for its sums of `d_k` and `d_v`.
std::int64_t relay_floats(const Shape& shape, int threads) {
  const detail::Operation operation{.shape = shape, .mask = Mask::causal()};
  const std::vector<detail::Head> heads = detail::heads_of(operation);
  const std::vector<detail::Block> blocks = detail::backward_blocks(heads);
  return detail::Relay(heads, blocks, threads).floats();
}

}  // namespace

TEST_CASE("the longest blocks of each head go first") {
  constexpr std::int64_t kLength = 3 * detail::kBlockRows;
  CHECK(block_order({1, 2, 2, kLength, kLength, 1, 1}) == Places{2, 1, 0, 2, 1, 0});
  CHECK(block_order({1, 1, 1, kLength + 1, kLength + 1, 1, 1}) == Places{2, 1, 0, 3});
}

TEST_CASE("the longest packed sequence goes first") {
  const std::vector<std::int32_t> offsets{0, 10, 110, 160};
  const detail::Operation operation{.shape = {1, 1, 1, 160, 160, 1, 1},
                                    .packing = {offsets, offsets}};
  Places lengths;
  for (const detail::Head& head : detail::heads_of(operation)) lengths.push_back(head.key_len);
  CHECK(lengths == Places{100, 50, 10});
}

TEST_CASE("the query heads of a group share one pass over its keys") {
  CHECK(block_order({1, 32, 2, 1, 1000, 1, 1}).size() == 2);
}

TEST_CASE("one short head still gives every thread work") {
  CHECK(block_order({1, 1, 1, 256, 256, 1, 1}, 8).size() == 8);
}

TEST_CASE("forward blocks follow the size of the cache, within limits") {
  const auto rows_for = [](std::int64_t kibibytes) {
    return detail::rows_for_cache(kibibytes << 10,
                                  [](std::int64_t rows) { return (rows + 120) << 10; });
  };
  CHECK(Places{rows_for(64), rows_for(256), rows_for(512), rows_for(1024), rows_for(8192)} ==
        Places{128, 128, 256, 512, 512});
}

TEST_CASE("in the backward pass, as many heads as threads take turns") {
  constexpr std::int64_t kLength = 2 * detail::kBlockRows + 1;
  const detail::Operation operation{.shape = {1, 3, 3, kLength, kLength, 1, 1}};
  const std::vector<detail::Head> heads = detail::heads_of(operation);
  CHECK(detail::backward_order(detail::backward_blocks(heads), 2) ==
        Places{0, 3, 1, 4, 2, 5, 6, 7, 8});
}

TEST_CASE("the backward pass's memory follows the keys and the threads, not the heads") {
  CHECK(relay_floats({4, 64, 64, 4096, 4096, 64, 64}, 2) == 3 * 4096 * 128);
  CHECK(relay_floats({1, 64, 1, 8192, 8192, 64, 64}, 16) == 8192 * 128);
  CHECK(relay_floats({4, 64, 64, 100, 4096, 64, 64}, 2) == 0);
}

}  // namespace flopgate::attention::test
