#include "helpers.hpp"

namespace flopgate::attention::test {
namespace {

/// Reorders a dense [batch][heads][tokens][dim] tensor to [batch][tokens][heads][dim + 1].
struct TokenMajor {
  Strides strides;
  std::vector<float> data;

  TokenMajor(const std::vector<float>& dense, std::int64_t heads, std::int64_t tokens,
             std::int64_t dim)
      : strides{tokens * heads * (dim + 1), dim + 1, heads * (dim + 1)},
        data(dense.size() / dim * (dim + 1), 1e30F) {
    for (std::int64_t row = 0; row < std::ssize(dense) / dim; ++row) {
      const std::int64_t at = row / tokens / heads * strides.batch +
                              row / tokens % heads * strides.head + row % tokens * strides.token;
      std::copy_n(&dense[row * dim], dim, &data[at]);
    }
  }
};

std::vector<float> part(const std::vector<float>& whole, std::int64_t index, std::int64_t parts) {
  const std::int64_t size = std::ssize(whole) / parts;
  return {whole.begin() + index * size, whole.begin() + (index + 1) * size};
}

}  // namespace

TEST_CASE("the thread count changes no bit") {
  for (const Mask& mask : every_mask(70)) {
    const Sample sample = random_sample({1, 4, 2, 150, 150, 5, 5}, mask, 1);
    on_every_instruction_set([&] {
      const std::vector<float> alone = run(sample, 1);
      for (const int threads : {2, 5}) CHECK(same_bits(run(sample, threads), alone));
    });
  }
}

TEST_CASE("splitting the batch changes no bit") {
  const Sample whole = random_sample({3, 2, 1, 110, 110, 5, 5}, Mask::causal(), 2);
  on_every_instruction_set([&] {
    const std::vector<float> together = run(whole);
    for (std::int64_t i = 0; i < 3; ++i) {
      Sample single = random_sample({1, 2, 1, 110, 110, 5, 5}, whole.mask, 0);
      single.q = part(whole.q, i, 3);
      single.k = part(whole.k, i, 3);
      single.v = part(whole.v, i, 3);
      CHECK(same_bits(run(single), part(together, i, 3)));
    }
  });
}

TEST_CASE("the last query alone gives the bits that it has in the whole sequence") {
  for (const Mask& mask : every_mask(130)) {
    const Sample whole = random_sample({1, 1, 1, 250, 250, 5, 5}, mask, 3);
    Sample last = whole;
    last.shape.query_len = 1;
    last.q = part(whole.q, 249, 250);
    last.out.resize(5);
    on_every_instruction_set([&] { CHECK(same_bits(run(last), part(run(whole), 249, 250))); });
  }
}

TEST_CASE("strided tensors give the bits of dense ones, and their padding is left alone") {
  const Sample sample = random_sample({2, 4, 2, 37, 105, 7, 9}, Mask::causal(), 4);
  const TokenMajor q(sample.q, 4, 37, 7);
  const TokenMajor k(sample.k, 2, 105, 7);
  const TokenMajor v(sample.v, 2, 105, 9);
  on_every_instruction_set([&] {
    TokenMajor out(sample.out, 4, 37, 9);
    forward({.shape = sample.shape,
             .q = input(q.data, q.strides),
             .k = input(k.data, k.strides),
             .v = input(v.data, v.strides),
             .out = output(out.data, out.strides),
             .mask = sample.mask});
    CHECK(same_bits(out.data, TokenMajor(run(sample), 4, 37, 9).data));
  });
}

}  // namespace flopgate::attention::test
