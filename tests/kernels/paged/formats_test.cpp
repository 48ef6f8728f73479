// Pages of int8, and latent pages.
#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "kernels/only_target.hpp"
#include "reference/reference.hpp"
#include "reference/stored_sample.hpp"
#include "refusals.hpp"
#include "src/dispatch.hpp"
#include "store_under_test.hpp"

namespace flopgate::attention::test {
namespace {

using reference::Buffer;
using reference::PagedSample;
using reference::random_paged_sample;
using reference::StoredSample;
using Lengths = std::vector<std::int64_t>;

/// Holds every request against double precision on what the store holds.
void check_stored(StoredSample& stored) {
  const PagedSample& sample = stored.sample;
  // Outputs are below 2. Prefill rounds int8 pages to the dtype, and may round its weights to bf16.
  // Decoding may round queries and weights to int16.
  const double roundings = sample.query_len == 1 && sample.heads < 64 ? 1.25 : 4;
  const DType dtype = sample.q.dtype();
  const double limit = 5e-6 + roundings * (dtype == DType::bf16   ? 0x1p-8
                                           : dtype == DType::fp16 ? 0x1p-11
                                                                  : 0);
  std::vector<reference::Results> exact(sample.requests());
  for (std::size_t i = 0; i < exact.size(); ++i) exact[i] = reference::exact(sample.dense(i));
  for (const std::int64_t target : detail::usable_targets()) {
    const OnlyTarget only(target);
    stored.sample.out.fill(reference::kNaN);
    forward_paged(stored.args());
    for (std::size_t i = 0; i < exact.size(); ++i) {
      const reference::Sample dense = sample.dense(i);
      INFO(dense.describe() << ", pages of " << sample.pool.page_tokens << ", "
                            << hwy::TargetName(target));
      CHECK(reference::max_error(reference::stored(dense).out, exact[i].out) < limit);
    }
  }
}

TEST_CASE("an int8 element is within 1/253 of the largest of its row") {
  constexpr std::int64_t kDim = 37, kTokens = 64;
  for (const DType dtype : store_dtypes()) {
    PagedSample given =
        random_paged_sample({0, 1, 1, 1, 0, kDim, kDim}, Lengths{kTokens}, kTokens, {}, 1, dtype);
    const std::int64_t first = given.indices[0] * kTokens * kDim;
    for (std::int64_t i = 0; i < kTokens * kDim; ++i) {
      const int exponent = static_cast<int>(i / kDim % 24) - 14 + (i % 100 == 0 ? 5 : 0);
      given.k.set(first + i, i < kDim ? 0 : std::ldexp(given.k.get(first + i), exponent));
    }
    given.v.set(first, std::numeric_limits<float>::infinity());
    const PagedSample held = StoredSample(given, true, false).sample;
    CHECK(std::isnan(held.v.get(first + 1)));
    CHECK(std::isfinite(held.v.get(first + kDim)));
    for (std::int64_t at = first; at < first + kTokens * kDim; at += kDim) {
      const std::vector<float> row = given.k.floats(at, kDim), got = held.k.floats(at, kDim);
      const std::vector<double> wanted(row.begin(), row.end()), actual(got.begin(), got.end());
      CHECK(reference::max_error(actual, wanted) <=
            reference::max_error(std::vector<double>(kDim), wanted) / 253);
    }
  }
}

TEST_CASE("attention is right on int8 and latent pages of random shapes") {
  std::mt19937 random(5);
  const auto one_of = [&](const Lengths& choices) { return choices[random() % choices.size()]; };
  for (std::uint32_t seed = 0; seed < 54; ++seed) {
    const bool quantized = seed / 3 % 3 != 0, latent = seed / 3 % 3 != 1;
    const std::int64_t kv_heads = one_of({1, 2, 3}), head_dim = one_of({7, 32, 64, 128, 150});
    const Shape shape{
        0,        kv_heads * one_of({1, 2, 4, 5}),         kv_heads, one_of({1, 1, 6}), 0,
        head_dim, std::min(head_dim, one_of({5, 32, 128}))};
    PagedSample given = random_paged_sample(
        shape, Lengths{one_of({0, 1, 15}), one_of({48, 100, 530})}, one_of({1, 5, 16, 16, 32}),
        seed % 2 == 0 ? Mask::causal() : Mask::window(37), seed, store_dtypes()[seed % 3]);
    if (seed % 5 == 0) given.modifiers.soft_cap = 2;
    StoredSample stored(given, quantized, latent);
    check_stored(stored);
  }
}

TEST_CASE("decoding in integers is right, keeps a NaN, and takes a query of zeros") {
  for (const DType dtype : {DType::bf16, DType::fp16}) {
    for (const std::int64_t dim : {32, 128, 576}) {
      PagedSample given =
          random_paged_sample({0, 14, 2, 1, 0, dim, dim}, Lengths{3, 530}, 16, {}, 7, dtype);
      given.q.fill(0, dim, 0);
      // The largest sum that there can be.
      given.q.fill(dim, dim, 0.25F);
      given.k.fill(given.indices[0] * 2 * 16 * dim, dim, 2);
      StoredSample stored(given, true, false);
      check_stored(stored);

      given.v.set(given.indices[0] * 2 * 16 * dim, reference::kNaN);
      given.q.set(8 * dim, reference::kNaN);
      StoredSample spoiled(given, true, false);
      forward_paged(spoiled.args());
      for (std::int64_t head = 0; head < 14; ++head) {
        CHECK(std::isnan(spoiled.sample.out.get(head * dim)) == (head < 7 || head == 8));
      }
    }
  }
}

TEST_CASE("in decoding, a NaN changes no bit of the heads that mask it, on any threads") {
  constexpr std::int64_t kKeys = 1200, kHeads = 10;
  for (std::uint32_t seed = 0; seed < 12; ++seed) {
    const std::int64_t dim = seed / 6 == 0 ? 32 : 7;
    const bool quantized = seed % 2 == 1;
    PagedSample clean = random_paged_sample({0, kHeads, 2, 1, 0, dim, dim}, Lengths{kKeys}, 16, {},
                                            seed, store_dtypes()[seed % 3]);
    for (std::int64_t pair = 0; pair < kHeads * kKeys; ++pair) {
      const std::int64_t head = pair / kKeys, key = pair % kKeys;
      const bool seen = key == 300 ? head == 1 : key >= 20 * head && (key < 500 || key > 1030);
      clean.modifiers.visible.push_back(seen ? 1 : 0);
    }
    PagedSample poisoned = clean;
    const std::int64_t at = (clean.indices[300 / 16] * 2 * 16 + 300 % 16) * dim;
    poisoned.k.set(at, seed % 4 < 2 ? reference::kNaN : 0);
    poisoned.v.set(at, reference::kNaN);
    StoredSample right(clean, quantized, false), spoiled(poisoned, quantized, false);
    check_stored(right);
    for (const std::int64_t target : detail::usable_targets()) {
      const OnlyTarget only(target);
      PagedArgs args = right.args();
      args.threads = 1;
      forward_paged(args);
      args = spoiled.args();
      args.threads = 3;
      forward_paged(args);
      CHECK(std::isnan(spoiled.sample.out.get(dim)));
      spoiled.sample.out.copy(dim, right.sample.out, dim, dim);
      CHECK((spoiled.sample.out == right.sample.out));
    }
  }
}

TEST_CASE("attention on int8 pages stays close to that on the original ones") {
  const PagedSample given =
      random_paged_sample({0, 8, 2, 1, 0, 128, 128}, Lengths{1024}, 16, {}, 2);
  StoredSample stored(given, true, false);
  forward_paged(stored.args());
  const std::vector<double> exact = reference::exact(given.dense(0)).out;
  const std::vector<double> got = reference::stored(stored.sample.dense(0)).out;
  double error = 0, size = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    error += (got[i] - exact[i]) * (got[i] - exact[i]);
    size += exact[i] * exact[i];
  }
  CHECK(std::sqrt(error / size) < 0.01);
}

TEST_CASE("a latent value is the start of its key, at DeepSeek's sizes") {
  for (const std::int64_t heads : {16, 64}) {
    const PagedSample given =
        random_paged_sample({0, heads, 1, 1, 0, 576, 512}, Lengths{70}, 16, {}, 3, DType::bf16);
    StoredSample stored(given, false, true);
    const std::int64_t row = given.indices[2] * 16 + 3;
    CHECK(stored.sample.v.floats(row * 512, 512) == given.k.floats(row * 576, 512));
    check_stored(stored);
  }
}

TEST_CASE("int8 and latent pages take the room that is documented") {
  const auto page_bytes = [](bool quantized, bool latent) {
    const InputView k =
        make_page_store({{2, 16, 1, 576, 512}, DType::bf16, 1, quantized, latent})->pool(0).k;
    return k.strides->batch * size_of(k.dtype);
  };
  CHECK(page_bytes(false, false) == 16 * (576 + 512) * 2);
  CHECK(page_bytes(true, false) == 16 * (576 + 512 + 2 * 4));
  CHECK(page_bytes(false, true) == 16 * 576 * 2);
  CHECK(page_bytes(true, true) == 16 * (576 + 4));
}

TEST_CASE("a misused int8 or latent pool is refused") {
  check_refusal("set quantized", [] { make_page_store({{2, 4, 1, 8, 8}, DType::int8}); });
  check_refusal("value_dim is 9, but must be at most 8", [] {
    make_page_store({.shape = {2, 4, 1, 8, 9}, .latent = true});
  });
  const std::vector<float> row(8);
  check_refusal("v must be empty", [&] {
    make_page_store({.shape = {2, 4, 1, 8, 8}, .latent = true})
        ->write(0, Lengths{0}, input(row), input(row));
  });

  StoredSample stored(random_paged_sample({0, 1, 1, 1, 0, 8, 8}, Lengths{5}, 4, {}, 4), true,
                      false);
  const auto check_with = [&](const std::string& words,
                              const std::function<void(PagedArgs&)>& change) {
    PagedArgs args = stored.args();
    change(args);
    check_refusal(words, [&] { forward_paged(args); });
  };
  check_with("v_scales [4][1][4][1] needs 16 elements",
             [](PagedArgs& args) { args.pool.v_scales = {}; });
  check_with("v is f32, but must be int8", [](PagedArgs& args) { args.pool.v.dtype = DType::f32; });
  check_with("k_scales is only for a pool of int8",
             [](PagedArgs& args) { args.pool.k.dtype = DType::f32; });
  check_with("q is int8", [](PagedArgs& args) { args.q.dtype = DType::int8; });
}

}  // namespace
}  // namespace flopgate::attention::test
