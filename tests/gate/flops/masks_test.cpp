#include "flops/masks.hpp"

#include "support/catch.hpp"

using namespace flopgate;

namespace {

// Looks at every cell of the mask. A query's position is counted from the first key.
template <typename Sees>
Integer count_cells(int queries, int keys, Sees sees) {
  int pairs = 0;
  for (int position = keys - queries; position < keys; ++position) {
    for (int key = 0; key < keys; ++key) pairs += key <= position && sees(position, key) ? 1 : 0;
  }
  return pairs;
}

}  // namespace

TEST_CASE("closed forms equal a brute-force mask") {
  for (int queries = 0; queries <= 13; ++queries) {
    for (int keys = 0; keys <= 13; ++keys) {
      CAPTURE(queries, keys);
      REQUIRE(causal_pairs(queries, keys) ==
              count_cells(queries, keys, [](int, int) { return true; }));
      for (int size = 1; size <= 15; ++size) {
        CAPTURE(size);
        REQUIRE(window_pairs(queries, keys, size) ==
                count_cells(queries, keys, [&](int q, int k) { return q - k < size; }));
        REQUIRE(chunked_pairs(queries, keys, size) ==
                count_cells(queries, keys, [&](int q, int k) { return q / size == k / size; }));
      }
      const int both = queries + keys;
      REQUIRE(packed_pairs({queries, keys}) == count_cells(both, both, [&](int q, int k) {
                return (q < queries) == (k < queries);
              }));
    }
  }
}
