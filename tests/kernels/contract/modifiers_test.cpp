#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "kernels/contract/checks.hpp"
#include "reference/paged_sample.hpp"

namespace flopgate::attention::test {
namespace {

using reference::SampleModifiers;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

/// Roundings allowed where the unfused path may be exact by luck.
constexpr double kSmallShapes = 16;

/// A bit for each modifier.
enum Modifier : unsigned {
  kSoftCap = 1,
  kSinks = 2,
  kAlibi = 4,
  kBias = 8,
  kBlocks = 16,
  kAll = 31
};

SampleModifiers random_modifiers(unsigned wanted, const Shape& shape, DType dtype,
                                 std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto one_of = [&](const std::vector<std::int64_t>& all) {
    return all[random() % all.size()];
  };
  SampleModifiers made;
  if ((wanted & kSoftCap) != 0) made.soft_cap = static_cast<float>(one_of({1, 3, 50}));
  if ((wanted & kSinks) != 0) made.add_sinks(shape.heads);
  if ((wanted & kAlibi) != 0) made.add_alibi(shape.heads);
  const std::int64_t matrices = shape.batch * shape.heads;
  if ((wanted & kBias) != 0) {
    made.bias = Buffer::random(random() % 2 == 0 ? dtype : DType::f32,
                               matrices * shape.query_len * shape.key_len, 1000 + seed);
    for (std::int64_t i = 3; i < made.bias.size(); i += 101) made.bias.set(i, -kInfinity);
  }
  if ((wanted & kBlocks) != 0) {
    made.block_queries = one_of({1, 5, 16, 32, 64});
    made.block_keys = one_of({1, 1, 7, 32, 100});
    made.visible.resize(matrices * ((shape.query_len - 1) / made.block_queries + 1) *
                        ((shape.key_len - 1) / made.block_keys + 1));
    const std::int64_t percent = one_of({15, 50, 90});
    for (std::uint8_t& entry : made.visible) {
      entry =
          std::cmp_less(random() % 100, percent) ? static_cast<std::uint8_t>(one_of({1, 128})) : 0;
    }
  }
  return made;
}

Sample modified(Sample sample, unsigned wanted, std::uint32_t seed) {
  sample.modifiers = random_modifiers(wanted, sample.shape, sample.dtype(), seed);
  sample.add_gradients(seed);
  return sample;
}

/// The sample with its `Mask` spelled out as a boolean mask.
Sample with_boolean_mask(Sample sample) {
  const Shape& shape = sample.shape;
  for (std::int64_t row = 0; row < shape.batch * shape.heads * shape.query_len; ++row) {
    for (std::int64_t key = 0; key < shape.key_len; ++key) {
      sample.modifiers.visible.push_back(
          reference::sees(sample.mask, shape, row % shape.query_len, key) ? 1 : 0);
    }
  }
  sample.mask = Mask::none();
  return sample;
}

/// The same with a bias of zero and minus infinity.
Sample with_additive_mask(const Sample& plain) {
  Sample sample = with_boolean_mask(plain);
  std::vector<float> bias;
  for (const std::uint8_t entry : sample.modifiers.visible)
    bias.push_back(entry == 0 ? -kInfinity : 0);
  sample.modifiers = {.bias = Buffer(sample.dtype(), bias)};
  return sample;
}

}  // namespace

TEST_CASE("each modifier alone, and random ones together, are as accurate as plain attention") {
  std::vector<Sample> samples;
  std::mt19937 random(1);
  std::uint32_t seed = 0;
  for (const DType dtype : dtypes()) {
    for (unsigned round = 0; round < 12; ++round) {
      const auto below = [&](std::int64_t limit) {
        return static_cast<std::int64_t>(random() % limit);
      };
      const std::int64_t kv_heads = 1 + below(2);
      const Shape shape{1 + below(2),         kv_heads * (1 + below(3)), kv_heads,
                        60 + below(tiles(2)), 60 + below(tiles(3)),      4 + below(14),
                        4 + below(14)};
      const auto wanted = static_cast<unsigned>(round < 5 ? 1U << round : 1 + below(kAll));
      ++seed;
      samples.push_back(
          modified(make_sample(dtype, shape, every_mask(70)[below(4)], seed), wanted, seed));
    }
  }
  check_accuracy(samples, kSmallShapes);
}

TEST_CASE("block masks are right across many blocks of rows, on any threads") {
  std::uint32_t seed = 100;
  for (const DType dtype : dtypes()) {
    for (const Mask& mask : every_mask(tiles(3.2))) {
      ++seed;
      const Sample sample =
          modified(make_sample(dtype, {1, 1, 1, tiles(8.5), tiles(6.2), 4, 3}, mask, seed),
                   kBlocks | kSinks, seed);
      check_accuracy({sample}, kSmallShapes);
      on_every_backend([&](const Backend& on) {
        CHECK(differences(run(on, sample, 1), run(on, sample, 5)) == kNone);
      });
    }
  }
}

TEST_CASE("the gradients under modifiers match finite differences") {
  constexpr float kStep = 0x1p-9F;
  Sample sample =
      modified(make_sample(DType::f32, {2, 4, 2, 9, 11, 6, 5}, {}, 1), kAll & ~kBlocks, 1);
  sample.modifiers.soft_cap = 2;
  const std::vector<float> d_out = sample.d_out.floats();
  const auto slope = [&](const std::function<void(Sample&, float)>& move) {
    const auto loss_at = [&](float step) {
      Sample moved = sample;
      move(moved, step);
      return std::inner_product(d_out.begin(), d_out.end(), reference::exact(moved).out.begin(),
                                0.0);
    };
    return Approx((loss_at(kStep) - loss_at(-kStep)) / (2 * kStep)).epsilon(1e-3).margin(1e-5);
  };
  const auto nudge = [](Buffer& tensor, std::int64_t i, float step) {
    tensor.set(i, tensor.get(i) + step);
  };
  on_every_backend([&](const Backend& on) {
    const Sample result = run(on, sample);
    for (std::int64_t head = 0; head < 4; ++head) {
      const std::int64_t i = head * 61;
      CHECK(result.d_q.get(i) == slope([&](Sample& s, float by) { nudge(s.q, i, by); }));
      CHECK(result.d_k.get(i) == slope([&](Sample& s, float by) { nudge(s.k, i, by); }));
      CHECK(result.d_bias.get(i) ==
            slope([&](Sample& s, float by) { nudge(s.modifiers.bias, i, by); }));
      CHECK(result.d_sinks[head] ==
            slope([&](Sample& s, float by) { s.modifiers.sinks[head] += by; }));
    }
  });
}

TEST_CASE("a mask spelled out as booleans or as a bias gives the same bits") {
  for (const DType dtype : dtypes()) {
    for (const Mask& mask : {Mask::causal(), Mask::window(45)}) {
      const Sample plain = make_sample(dtype, {1, 2, 1, tiles(2.1), tiles(2.6), 5, 6}, mask, 2);
      const Sample boolean = with_boolean_mask(plain), additive = with_additive_mask(plain);
      on_every_backend([&](const Backend& on) {
        const Sample expected = run(on, plain);
        CHECK(differences(run(on, boolean), expected) == kNone);
        CHECK(differences(run(on, additive), expected) == kNone);
      });
    }
  }
}

TEST_CASE("a stride of zero shares one bias and one block mask among the heads and the batch") {
  Sample dense =
      modified(make_sample(DType::f32, {2, 2, 1, 70, 130, 4, 4}, {}, 3), kBias | kBlocks, 3);
  const SampleModifiers one = random_modifiers(kBias | kBlocks, {1, 1, 1, 70, 130}, DType::f32, 3);
  for (std::int64_t copy = 0; copy < 4; ++copy) {
    dense.modifiers.bias.copy(copy * one.bias.size(), one.bias, 0, one.bias.size());
    std::ranges::copy(one.visible,
                      dense.modifiers.visible.begin() + copy * std::ssize(one.visible));
  }
  on_every_backend([&](const Backend& on) {
    Sample shared = dense;
    ForwardArgs args = shared.forward_args();
    args.modifiers = one.views();
    args.modifiers.bias.strides = Strides{.token = 130};
    args.modifiers.visible.strides = Strides{.token = 129 / one.block_keys + 1};
    on.forward(args);
    CHECK((shared.out == run(on, dense).out));
  });
}

TEST_CASE("under modifiers, a sequence has the same bits alone, packed and in a batch") {
  const std::vector<std::int64_t> queries{33, 0, 150, 7}, keys{50, 9, 150, 0};
  std::uint32_t seed = 0;
  for (const DType dtype : dtypes()) {
    const Shape shape = fitted({2, 2, 1, 140, 110, 5, 4});
    for (const Sample& plain :
         {reference::random_sample(shape, Mask::causal(), 4, dtype),
          reference::random_packed_sample(shape, queries, keys, {}, 4, dtype)}) {
      const Sample whole = modified(plain, kAll, ++seed);
      INFO(whole.describe());
      check_accuracy({whole}, 8);
      for (const reference::Sequence& sequence : whole.sequences()) {
        const Sample alone = whole.alone(sequence);
        on_every_backend([&](const Backend& on) {
          CHECK(differences(run(on, alone), run(on, whole).alone(sequence)) == kNone);
        });
      }
    }
  }
}

TEST_CASE("paged prefill and decoding apply the modifiers") {
  const std::vector<std::int64_t> keys{600, 0, 37};
  std::uint32_t seed = 0;
  for (const DType dtype : dtypes()) {
    for (const unsigned wanted : {1U, 2U, 4U, 8U, 16U, 31U}) {
      for (const std::int64_t queries : {1, 3}) {
        ++seed;
        const Shape shape = fitted({0, 2 + 2 * (seed % 5), 2, queries, 0, 32, 10});
        auto sample =
            reference::random_paged_sample(shape, keys, 16, Mask::window(555), seed, dtype);
        sample.modifiers = random_modifiers(wanted, sample.shape(), dtype, seed);
        for (std::int64_t request = 0; request < sample.requests(); ++request) {
          const reference::Results exact = reference::exact(sample.dense(request));
          const reference::Results unfused = reference::unfused(sample.dense(request));
          on_every_backend([&](const Backend& on) {
            on.forward_paged(sample.args());
            check_accuracy(sample.dense(request), exact, unfused, 8);
          });
        }
      }
    }
  }
}

TEST_CASE("a NaN or infinity in a key or value changes no bit of the rows that mask it") {
  constexpr std::int64_t kLength = 150, kToken = 77, kWindow = 21;
  for (const DType dtype : dtypes()) {
    const Sample plain =
        make_sample(dtype, {1, 1, 1, kLength, kLength, 5, 5}, Mask::window(kWindow), 5);
    const std::int64_t dim = plain.shape.head_dim;
    const auto blind_rows = [&](Buffer rows) {
      rows.fill(kToken * dim, kWindow * dim, 0);
      return rows;
    };
    for (const Sample& clean : {plain, modified(plain, kSoftCap | kAlibi, 5),
                                with_boolean_mask(plain), with_additive_mask(plain)}) {
      INFO(clean.describe());
      on_every_backend([&](const Backend& on) {
        const Sample expected = run(on, clean);
        for (const auto& [tensor, poison] :
             {std::pair(&Sample::v, kNaN), {&Sample::v, kInfinity}, {&Sample::k, kNaN}}) {
          Sample poisoned = clean;
          (poisoned.*tensor).set(kToken * dim + dim - 1, poison);
          const Sample result = run(on, poisoned);
          CHECK((blind_rows(result.out) == blind_rows(expected.out)));
          CHECK((blind_rows(result.d_q) == blind_rows(expected.d_q)));
          CHECK(!std::isfinite(result.out.get(kToken * dim + dim - 1)));
        }
      });
    }
  }
}

TEST_CASE("padding that no query sees may hold anything") {
  for (const DType dtype : dtypes()) {
    Sample clean = make_sample(dtype, {1, 1, 1, 45, 130, 6, 6}, {}, 6);
    clean.modifiers.soft_cap = 5;
    for (std::int64_t pair = 0; pair < 45 * 130; ++pair) {
      clean.modifiers.visible.push_back(pair % 130 % 9 == 4 ? 0 : 1);
    }
    Sample poisoned = clean;
    const std::int64_t dim = clean.shape.head_dim;
    for (std::int64_t key = 4; key < 130; key += 9) {
      poisoned.k.fill(key * dim, dim, kNaN);
      poisoned.v.fill(key * dim, dim, -kInfinity);
    }
    on_every_backend(
        [&](const Backend& on) { CHECK(differences(run(on, poisoned), run(on, clean)) == kNone); });
  }
}

TEST_CASE("blocks that the mask hides are skipped, not computed and given no weight") {
  // Zero times NaN is NaN, so a poisoned row of d_out marks each key that it is computed with.
  for (const DType dtype : dtypes()) {
    Sample sample = make_sample(dtype, {1, 1, 1, 3 * 96, 3 * 96, 2, 2}, {}, 7);
    sample.modifiers = {
        .visible = {1, 0, 1, 0, 1, 0, 1, 0, 1}, .block_queries = 96, .block_keys = 96};
    const std::int64_t dim = sample.shape.value_dim;
    sample.d_out.set(100 * dim, kNaN);
    on_every_backend([&](const Backend& on) {
      const Buffer d_v = run(on, sample).d_v;
      for (const std::int64_t key : {0, 95, 96, 191, 192, 287}) {
        CHECK(std::isnan(d_v.get(key * dim)) == (key / 96 == 1));
      }
    });
  }
}

TEST_CASE("rows whose every key has a huge bias get the gradients of their mean") {
  for (const DType dtype : dtypes()) {
    Sample hidden = make_sample(dtype, {1, 2, 1, 40, tiles(2.5), 16, 16}, Mask::causal(), 3);
    const Shape& shape = hidden.shape;
    hidden.modifiers.bias = Buffer(DType::f32, shape.heads * shape.query_len * shape.key_len, 0);
    // Such a row weighs its keys alike, as one with a query of zeros does.
    Sample alike = hidden;
    for (const std::int64_t row : {0, 1, 37, 79}) {
      hidden.modifiers.bias.fill(row * shape.key_len, shape.key_len,
                                 row == 1 ? -1e9F : std::numeric_limits<float>::lowest());
      for (Sample* sample : {&hidden, &alike})
        sample->q.fill(row * shape.head_dim, shape.head_dim, 0);
    }
    const reference::Results exact = reference::exact(alike);
    const reference::Results unfused = reference::unfused(alike);
    on_every_backend([&](const Backend& backend) {
      Sample result = run(backend, hidden);
      result.lse = run(backend, alike).lse;
      check_accuracy(result, exact, unfused, kSmallShapes);
    });
  }
}

TEST_CASE("a sink of minus infinity is no sink") {
  const Sample plain = make_sample(DType::f32, {1, 2, 1, 40, 30, 4, 4}, Mask::causal(), 8);
  Sample sunk = plain;
  sunk.modifiers.sinks = {-kInfinity, -kInfinity};
  sunk.add_gradients(8);
  on_every_backend([&](const Backend& on) {
    Sample result = run(on, sunk);
    CHECK(std::exchange(result.d_sinks, {}) == std::vector<float>{0, 0});
    CHECK(differences(result, run(on, plain)) == kNone);
  });
}

}  // namespace flopgate::attention::test
