#include "flops/models/products.hpp"

#include "support/catch.hpp"
#include "support/random.hpp"

using namespace flopgate;

namespace {

// Whether the mask holds a point of the plane. Both places are counted from the document's start,
// in units of which a token has `scale`.
bool holds_point(const Mask& mask, int query, int key, int scale) {
  if (mask.kind == Mask::kNone) return true;
  const Size span = mask.keys * scale;
  if (mask.kind == Mask::kWindow && query - key >= span) return false;
  if (mask.kind == Mask::kChunked && query / span != key / span) return false;
  return key <= query;
}

// A cell is in an exact mask or not. Of an area it holds either half, on each side of its diagonal.
int halves_in_cell(const Mask& mask, int query, int key, Convention pairs) {
  if (pairs == Convention::kExact) return holds_point(mask, query, key, 1) ? 2 : 0;
  return (holds_point(mask, 3 * query + 2, 3 * key + 1, 3) ? 1 : 0) +
         (holds_point(mask, 3 * query + 1, 3 * key + 2, 3) ? 1 : 0);
}

int halves_by_brute_force(const Mask& mask, const std::vector<int>& lengths, int queries,
                          Convention pairs) {
  std::vector<int> starts;
  for (const int length : lengths)
    starts.insert(starts.end(), length, static_cast<int>(starts.size()));
  const int keys = static_cast<int>(starts.size());
  int halves = 0;
  for (int query = keys - queries; query < keys; ++query) {
    for (int key = 0; key < keys; ++key) {
      if (pairs == Convention::kDense) {
        halves += 2;
      } else if (starts[query] == starts[key]) {
        halves += halves_in_cell(mask, query - starts[query], key - starts[key], pairs);
      }
    }
  }
  return halves;
}

}  // namespace

TEST_CASE("pairs in each convention equal a brute-force mask") {
  const Convention pairs = GENERATE(Convention::kExact, Convention::kArea, Convention::kDense);
  const Mask::Kind kind = GENERATE(Mask::kCausal, Mask::kWindow, Mask::kChunked, Mask::kNone);
  Random random(4);
  for (int trial = 0; trial < 300; ++trial) {
    const Mask mask{kind, random.between(1, 20)};
    const int keys = random.between(1, 30);
    const int queries = random.between(1, keys);
    const int more = random.between(1, 30);
    CAPTURE(pairs, kind, mask.keys, keys, queries, more);

    REQUIRE(half_pairs(mask, {.seq = Count(keys), .pairs = pairs}) ==
            halves_by_brute_force(mask, {keys}, keys, pairs));

    const Workload decoding{
        .seq = Count(keys), .pass = Pass::kDecode, .pairs = pairs, .new_tokens = Count(queries)};
    REQUIRE(half_pairs(mask, decoding) == halves_by_brute_force(mask, {keys}, queries, pairs));

    const Workload packed =
        workload_of({.pairs = pairs, .documents = {Count(keys), Count(queries), Count(more)}});
    REQUIRE(half_pairs(mask, packed) ==
            halves_by_brute_force(mask, {keys, queries, more}, keys + queries + more, pairs));
  }
}

TEST_CASE("pairs of two-way, picked and compressed keys equal a count key by key") {
  const auto sees = [](const Mask& mask, int query, int key) {
    if (mask.kind == Mask::kBand) return std::abs(query - key) < mask.keys;
    if (key > query) return false;
    // Which keys an indexer picks changes no count, so these pick the latest.
    if (mask.kind == Mask::kTop) return query - key < mask.keys;
    if (mask.kind == Mask::kTopBlocks)
      return query / mask.block - key / mask.block < mask.keys / mask.block;
    // An entry stands at the last key of its block.
    return (key + 1) % mask.block == 0 &&
           (mask.keys == 0 || (query - key) / mask.block < mask.keys);
  };
  const Mask::Kind kind = GENERATE(Mask::kBand, Mask::kTop, Mask::kTopBlocks, Mask::kCompressed);
  Random random(5);
  for (int trial = 0; trial < 300; ++trial) {
    const int block = random.between(1, 6);
    const int most = random.between(kind == Mask::kCompressed ? 0 : 1, 8);
    const Mask mask{kind, kind == Mask::kTopBlocks ? most * block : most, block};
    const int keys = random.between(1, 50);
    const int queries = random.between(1, keys);
    int pairs = 0;
    for (int query = keys - queries; query < keys; ++query) {
      for (int key = 0; key < keys; ++key) pairs += sees(mask, query, key) ? 1 : 0;
    }
    CAPTURE(kind, mask.keys, block, keys, queries);
    REQUIRE(exact_pairs(mask, queries, keys) == pairs);
  }
}
