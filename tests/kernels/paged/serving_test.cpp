// The cache and the kernels together, as a server uses them.
#include "flopgate/kv_cache.hpp"
#include "reference/sample.hpp"
#include "refusals.hpp"

namespace flopgate::attention::test {
namespace {

using reference::Buffer;

constexpr std::int64_t kServedDim = 32;

/// Extends a request by the tokens [first, first + count), which are random but always the same,
/// and returns their attention.
Buffer serve(KvCache& cache, RequestId id, std::int64_t first, std::int64_t count,
             const Mask& mask) {
  const std::vector batch{id};
  const Buffer rows =
      Buffer::random(DType::f32, count * kServedDim, static_cast<std::uint32_t>(first));
  REQUIRE(cache.extend(id, std::vector<Token>(count)));
  cache.append(0, batch, count, rows.input(), rows.input());
  const PageLists pages = cache.pages(0, batch);
  Buffer out(DType::f32, rows.size());
  forward_paged({.pool = cache.pool(0),
                 .table = pages.table(),
                 .heads = 1,
                 .query_len = count,
                 .q = rows.input(),
                 .out = out.output(),
                 .mask = mask});
  return out;
}

KvCache served_cache(std::int64_t pages, bool quantized) {
  return KvCache(
      make_page_store({.shape = {pages, 16, 1, kServedDim, kServedDim}, .quantized = quantized}));
}

TEST_CASE("dropping what a window hides serves a long request from a few pages, to the bit") {
  constexpr std::int64_t kWindow = 40;
  const bool quantized = GENERATE(false, true);
  const Mask mask = GENERATE(Mask::window(40), Mask::chunked(40));
  KvCache roomy = served_cache(50, quantized), tight = served_cache(5, quantized);
  const RequestId whole = roomy.admit({}).value().request;
  const RequestId sliding = tight.admit({}).value().request;
  std::int64_t length = 0;
  for (std::int64_t step = 0; length < 700; ++step) {
    const std::int64_t count = step % 7 == 0 ? 13 : 1;
    REQUIRE(
        (serve(tight, sliding, length, count, mask) == serve(roomy, whole, length, count, mask)));
    length += count;
    tight.drop_before(sliding, length + 1 - kWindow);
    if (step % 50 == 0) {
      tight.offload(sliding);
      REQUIRE(tight.restore(sliding));
    }
  }
  check_refusal("the mask shows keys of that dropped page",
                [&] { serve(tight, sliding, length, 1, Mask::causal()); });
}

TEST_CASE("a fork that guesses and is cut back goes on as if it had never guessed") {
  KvCache cache = served_cache(12, GENERATE(false, true));
  const RequestId parent = cache.admit({}).value().request;
  serve(cache, parent, 0, 30, Mask::causal());
  const RequestId child = cache.fork(parent).value();
  serve(cache, child, 1000, 9, Mask::causal());
  REQUIRE(cache.truncate(child, 30));
  CHECK(
      (serve(cache, child, 30, 5, Mask::causal()) == serve(cache, parent, 30, 5, Mask::causal())));
}

TEST_CASE("bad offsets of a ragged batch are named") {
  const std::vector<std::int32_t> indptr{0, 0, 0}, last{0, 0};
  const auto call = [&](const std::vector<std::int32_t>& offsets) {
    forward_paged({.pool = {{0, 16, 1, 8, 8}},
                   .table = {indptr, {}, last},
                   .heads = 1,
                   .query_len = 5,
                   .query_offsets = offsets});
  };
  check_refusal("query_offsets has 2 entries, but must have 3", [&] { call({0, 5}); });
  check_refusal("query_offsets[2] is 3, but must be at least 4", [&] { call({0, 4, 3}); });
  check_refusal("query_offsets[2] is 4, but must be at least 5", [&] { call({0, 1, 4}); });
  check_refusal("q [1][1][5][8] needs 40 elements", [&] { call({0, 1, 5}); });
}

}  // namespace
}  // namespace flopgate::attention::test
