// One layer of attention, first as training uses it and then as a server does. It exits with 1 if
// a result is not what it should be.
#include <flopgate/attention.hpp>
#include <flopgate/kv_cache.hpp>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <span>
#include <stdexcept>
#include <vector>

namespace {

using namespace flopgate::attention;

constexpr std::int64_t kHeads = 8, kKvHeads = 2, kDim = 64, kPromptLength = 40, kLength = 50;

/// Laid out [token][head][channel], as a projection leaves it.
struct Tensor {
  explicit Tensor(std::int64_t head_count) : heads(head_count), floats(kLength * heads * kDim) {}

  InputView in(std::int64_t first_token = 0) const {
    return input(std::span(floats).subspan(first_token * heads * kDim), strides());
  }
  OutputView out(std::int64_t first_token = 0) {
    return output(std::span(floats).subspan(first_token * heads * kDim), strides());
  }
  Strides strides() const { return {.head = kDim, .token = heads * kDim}; }

  std::int64_t heads;
  std::vector<float> floats;
};

Tensor random_tensor(std::int64_t heads, unsigned seed) {
  Tensor tensor(heads);
  std::mt19937 random(seed);
  std::ranges::generate(tensor.floats, [&] { return std::normal_distribution<float>()(random); });
  return tensor;
}

void expect(bool holds, const char* claim) {
  if (!holds) throw std::runtime_error(claim);
  std::printf("ok: %s\n", claim);
}

Tensor train(const Tensor& q, const Tensor& k, const Tensor& v) {
  const Shape shape{.heads = kHeads,
                    .kv_heads = kKvHeads,
                    .query_len = kLength,
                    .key_len = kLength,
                    .head_dim = kDim,
                    .value_dim = kDim};
  Tensor out(kHeads);
  std::vector<float> lse(kHeads * kLength);
  forward({.shape = shape,
           .q = q.in(),
           .k = k.in(),
           .v = v.in(),
           .out = out.out(),
           .mask = Mask::causal(),
           .lse = lse});

  // The loss is the sum of the output.
  Tensor d_out(kHeads), d_q(kHeads), d_k(kKvHeads), d_v(kKvHeads);
  std::ranges::fill(d_out.floats, 1.0F);
  backward({.shape = shape,
            .q = q.in(),
            .k = k.in(),
            .v = v.in(),
            .out = out.in(),
            .lse = lse,
            .d_out = d_out.in(),
            .d_q = d_q.out(),
            .d_k = d_k.out(),
            .d_v = d_v.out(),
            .mask = Mask::causal()});
  const double total = std::accumulate(d_v.floats.begin(), d_v.floats.end(), 0.0);
  expect(std::abs(total - kLength * kHeads * kDim) < 0.1, "d_v adds up to what d_out does");
  return out;
}

Tensor serve(const Tensor& q, const Tensor& k, const Tensor& v) {
  KvCache cache(make_page_store(
      {.shape = {.pages = 5, .kv_heads = kKvHeads, .head_dim = kDim, .value_dim = kDim}}));
  std::vector<Token> tokens(kLength);
  std::iota(tokens.begin(), tokens.end(), 0);
  const auto prompt = std::span(tokens).first(kPromptLength);
  const std::vector batch{cache.admit(prompt).value().request};

  Tensor out(kHeads);
  const auto attend = [&](std::int64_t first, std::int64_t count) {
    cache.append(0, batch, count, k.in(first), v.in(first));
    const PageLists pages = cache.pages(0, batch);
    forward_paged({.pool = cache.pool(0),
                   .table = pages.table(),
                   .heads = kHeads,
                   .query_len = count,
                   .q = q.in(first),
                   .out = out.out(first)});
  };
  attend(0, kPromptLength);

  const Admission twin = cache.admit(prompt).value();
  expect(twin.cached_tokens == 32, "the same prompt again shares two pages of 16 tokens");
  cache.release(twin.request);

  const std::vector<Token> long_prompt(70, -1);
  expect(!cache.admit(long_prompt), "a long prompt finds no room");
  cache.offload(batch[0]);
  cache.release(cache.admit(long_prompt).value().request);
  expect(cache.restore(batch[0]), "the first request makes way for it, and comes back");

  for (std::int64_t token = kPromptLength; token < kLength; ++token) {
    if (!cache.extend(batch[0], {&tokens[token], 1})) throw std::runtime_error("no room to decode");
    attend(token, 1);
  }
  cache.release(batch[0]);
  return out;
}

}  // namespace

int main() try {
  const Tensor q = random_tensor(kHeads, 1);
  const Tensor k = random_tensor(kKvHeads, 2), v = random_tensor(kKvHeads, 3);
  const Tensor dense = train(q, k, v), paged = serve(q, k, v);
  const auto close = [](float a, float b) { return std::abs(a - b) < 1e-5F; };
  expect(std::ranges::equal(dense.floats, paged.floats, close), "paged equals dense");
} catch (const std::exception& error) {
  std::fprintf(stderr, "failed: %s\n", error.what());
  return 1;
}
