#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/contract/checks.hpp"

namespace flopgate::attention::test {
namespace {

/// Checks the keys that get weight, a word per query. With V the identity, `out` is the weights.
void check_picture(const Mask& mask, std::int64_t queries, std::int64_t keys,
                   const std::string& expected) {
  for (const DType dtype : dtypes()) {
    Sample sample = make_sample(dtype, {1, 1, 1, queries, keys, 2, keys}, mask, 1);
    const std::int64_t width = sample.shape.value_dim;
    sample.v.fill(0);
    for (std::int64_t key = 0; key < keys; ++key) sample.v.set(key * width + key, 1);
    on_every_backend([&](const Backend& on) {
      const Buffer weights = run(on, sample).out;
      std::string picture;
      for (std::int64_t i = 0; i < queries * keys; ++i) {
        if (i > 0 && i % keys == 0) picture += ' ';
        picture += weights.get(i / keys * width + i % keys) == 0 ? '.' : 'x';
      }
      CHECK(picture == expected);
    });
  }
}

bool all_zero(const std::vector<float>& values) {
  return std::ranges::all_of(values, [](float value) { return value == 0; });
}

/// Whether any pair within two tiles of this one is visible.
bool nearly_sees(const Sample& sample, std::int64_t query, std::int64_t key) {
  for (std::int64_t shift = -tiles(2); shift <= tiles(2); ++shift) {
    if (reference::sees(sample.mask, sample.shape, query + shift, key)) return true;
  }
  return false;
}

/// Counts the rows that hold NaN although `near` says that they had no reason to read one.
int spoiled_rows(const Buffer& tensor, std::int64_t rows,
                 const std::function<bool(std::int64_t)>& near) {
  int far = 0;
  int spoiled = 0;
  for (std::int64_t row = 0; row < rows; ++row) {
    if (near(row)) continue;
    ++far;
    spoiled += std::isnan(tensor.get(row * tensor.size() / rows)) ? 1 : 0;
  }
  REQUIRE(far > 0);
  return spoiled;
}

}  // namespace

TEST_CASE("each mask has the documented pattern") {
  check_picture(Mask::none(), 2, 3, "xxx xxx");
  check_picture(Mask::causal(), 3, 3, "x.. xx. xxx");
  check_picture(Mask::window(1), 3, 3, "x.. .x. ..x");
  check_picture(Mask::window(2), 4, 4, "x... xx.. .xx. ..xx");
  check_picture(Mask::chunked(2), 5, 5, "x.... xx... ..x.. ..xx. ....x");
}

TEST_CASE("masks align bottom-right when the lengths differ") {
  check_picture(Mask::causal(), 2, 4, "xxx. xxxx");
  check_picture(Mask::causal(), 4, 2, ".. .. x. xx");
  check_picture(Mask::window(2), 2, 5, "..xx. ...xx");
  check_picture(Mask::chunked(3), 3, 5, "xxx.. ...x. ...xx");
}

TEST_CASE("a window or chunk longer than the sequence is causal") {
  constexpr std::int64_t kHuge = std::numeric_limits<std::int64_t>::max();
  check_picture(Mask::window(kHuge), 4, 3, "... x.. xx. xxx");
  check_picture(Mask::chunked(kHuge), 4, 3, "... x.. xx. xxx");
}

TEST_CASE("with equal scores, the log-sum-exp counts exactly the visible keys") {
  for (const DType dtype : dtypes()) {
    for (const Mask& mask : every_mask(tiles(1.6))) {
      Sample sample =
          reference::random_sample(fitted({1, 1, 1, tiles(4.2), tiles(5.5), 2, 2}), mask, 2, dtype);
      INFO(sample.describe());
      sample.q.fill(0);
      const std::vector<double> expected = reference::exact(sample).lse;
      on_every_backend([&](const Backend& on) {
        CHECK(reference::max_error(reference::stored(run(on, sample)).lse, expected) < 1e-5);
      });
    }
  }
}

TEST_CASE("a query that sees no key gives zeros and passes no gradient") {
  for (const DType dtype : dtypes()) {
    const std::int64_t blind = tiles(3.1);
    for (const std::int64_t keys : {3, 0}) {
      const Sample sample =
          make_sample(dtype, {1, 1, 1, blind + keys, keys, 4, 4}, Mask::causal(), 2);
      check_accuracy({sample}, 8);
      on_every_backend([&](const Backend& on) {
        const Sample result = run(on, sample);
        CHECK(all_zero(result.out.floats(0, blind * sample.shape.value_dim)));
        CHECK(all_zero(result.d_q.floats(0, blind * sample.shape.head_dim)));
        CHECK(std::ranges::count(result.lse, -std::numeric_limits<float>::infinity()) == blind);
      });
    }
  }
}

TEST_CASE("a key that no query sees gets gradients of zero") {
  for (const DType dtype : dtypes()) {
    for (const std::int64_t queries : {5, 0}) {
      const std::int64_t keys = tiles(4.7);
      const Sample sample = make_sample(dtype, {1, 2, 1, queries, keys, 4, 4}, Mask::window(50), 4);
      const std::int64_t unseen = queries == 0 ? keys : keys - queries - 49;
      on_every_backend([&](const Backend& on) {
        const Sample result = run(on, sample);
        CHECK(all_zero(result.d_k.floats(0, unseen * sample.shape.head_dim)));
        CHECK(all_zero(result.d_v.floats(0, unseen * sample.shape.value_dim)));
      });
    }
  }
}

TEST_CASE("masked tiles are skipped, not computed and given no weight") {
  // Zero times NaN is NaN, so a poisoned element marks each row that computes with it.
  for (const DType dtype : dtypes()) {
    for (const Mask& mask : {Mask::causal(), Mask::window(70), Mask::chunked(70)}) {
      const std::int64_t length = tiles(5.5);
      const std::int64_t token = tiles(2.7);
      const Sample clean = make_sample(dtype, {1, 1, 1, length, length, 2, 2}, mask, 3);
      INFO(clean.describe());
      Sample bad_value = clean;
      Sample bad_gradient = clean;
      bad_value.v.set(token * clean.shape.value_dim, kNaN);
      bad_gradient.d_out.set(token * clean.shape.value_dim, kNaN);
      on_every_backend([&](const Backend& on) {
        const Buffer out = run(on, bad_value).out;
        const Buffer d_v = run(on, bad_gradient).d_v;
        CHECK(std::isnan(out.get(token * clean.shape.value_dim)));
        CHECK(std::isnan(d_v.get(token * clean.shape.value_dim)));
        CHECK(spoiled_rows(out, length, [&](auto row) { return nearly_sees(clean, row, token); }) ==
              0);
        CHECK(spoiled_rows(d_v, length, [&](auto row) { return nearly_sees(clean, token, row); }) ==
              0);
      });
    }
  }
}

}  // namespace flopgate::attention::test
