#include <random>

#include "marks.hpp"
#include "refusals.hpp"

namespace flopgate::attention::test {
namespace {

using Slots = std::vector<std::int64_t>;
using Pages = std::vector<std::int32_t>;

/// Marks slot s of layer l with 1000 l + s.
std::unique_ptr<PageStore> filled_store(const StoreLayout& layout) {
  auto store = make_store(layout);
  const std::int64_t slots = layout.shape.pages * layout.shape.page_tokens;
  for (std::int64_t layer = 0; layer < layout.layers; ++layer) {
    const MarkedTokens tokens(layout, counting(1000 * layer, slots));
    store->write(layer, counting<std::int64_t>(0, slots), tokens.k, tokens.v);
  }
  return store;
}

TEST_CASE("a store writes each token to its slot, and nothing else") {
  std::mt19937 random(1);
  for (const DType dtype : store_dtypes()) {
    for (const Order order : {Order::head_major, Order::token_major}) {
      const StoreLayout layout = small_layout(10, 3, dtype);
      const auto store = filled_store(layout);
      Slots slots = counting<std::int64_t>(0, 40);
      std::ranges::shuffle(slots, random);
      slots.resize(17);
      const MarkedTokens tokens(layout, counting(5000, 17), 1, order);
      store->write(1, slots, tokens.k, tokens.v);

      Marks expected = counting(1000, 40);
      for (Mark token = 0; token < 17; ++token) expected[slots[token]] = 5000 + token;
      CHECK(marks_in(store->pool(0)) == counting(0, 40));
      CHECK(marks_in(store->pool(1)) == expected);
      CHECK(marks_in(store->pool(2)) == counting(2000, 40));
    }
  }
}

TEST_CASE("saved pages come back exactly, in every layer, wherever they are put") {
  for (const DType dtype : store_dtypes()) {
    const StoreLayout layout = small_layout(6, 2, dtype);
    const auto store = filled_store(layout);
    const Pages from{4, 0, 1}, to{1, 5, 2};
    const auto saved = store->save(from);
    const MarkedTokens later(layout, counting(7000, 4));
    store->write(0, counting<std::int64_t>(16, 4), later.k, later.v);
    store->restore(*saved, to);

    for (std::int64_t layer = 0; layer < 2; ++layer) {
      Marks expected = counting(1000 * layer, 24);
      if (layer == 0) std::ranges::copy(counting(7000, 4), expected.begin() + 16);
      for (std::size_t i = 0; i < from.size(); ++i) {
        std::ranges::copy(counting(1000 * layer + 4 * from[i], 4), expected.begin() + 4 * to[i]);
      }
      CHECK(marks_in(store->pool(layer)) == expected);
    }
  }
}

TEST_CASE("a store takes no tokens and no pages") {
  const StoreLayout layout = small_layout(2);
  const auto store = filled_store(layout);
  store->write(0, {}, {.dtype = layout.dtype}, {.dtype = layout.dtype});
  store->restore(*store->save({}), {});
  CHECK(marks_in(store->pool(0)) == counting(0, 8));
}

TEST_CASE("a store refuses what does not fit, and changes nothing") {
  const StoreLayout layout = small_layout(2);
  const auto store = filled_store(layout);
  const MarkedTokens two(layout, counting(50, 2));
  check_refusal("layer is 1", [&] { store->pool(1); });
  check_refusal("layer is -1", [&] { store->write(-1, Slots{0, 1}, two.k, two.v); });
  check_refusal("a slot is 8", [&] { store->write(0, Slots{0, 8}, two.k, two.v); });
  check_refusal("a slot is -1", [&] { store->write(0, Slots{0, -1}, two.k, two.v); });
  check_refusal("k [1][2][3][16]", [&] { store->write(0, Slots{0, 1, 2}, two.k, two.v); });
  check_refusal("v [1][2][2][8]", [&] { store->write(0, Slots{0, 1}, two.k, two.k); });
  InputView other_dtype = two.v;
  other_dtype.dtype = layout.dtype == DType::fp16 ? DType::bf16 : DType::fp16;
  check_refusal("but the store is", [&] { store->write(0, Slots{0, 1}, two.k, other_dtype); });

  check_refusal("a page is 2", [&] { store->save(Pages{0, 2}); });
  const auto saved = store->save(Pages{1, 0});
  check_refusal("a page is -1", [&] { store->restore(*saved, Pages{0, -1}); });
  CHECK_THROWS_AS(store->restore(*saved, Pages{0}), std::invalid_argument);
  CHECK_THROWS_AS(make_store(layout)->restore(*saved, Pages{0, 1}), std::invalid_argument);
  CHECK_THROWS_AS(store->restore(SavedPages(), Pages{0, 1}), std::invalid_argument);
  CHECK(marks_in(store->pool(0)) == counting(0, 8));
}

TEST_CASE("a bad layout is refused") {
  check_refusal("pages is 0", [] { make_store(small_layout(0)); });
  check_refusal("layers is 0", [] { make_store(small_layout(1, 0)); });
  check_refusal("unknown dtype", [] { make_store(small_layout(1, 1, static_cast<DType>(7))); });
  check_refusal("too large", [] { make_store(small_layout(1 << 30, 1 << 30)); });
}

}  // namespace
}  // namespace flopgate::attention::test
