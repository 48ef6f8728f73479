#include <cmath>

#include "kernels/contract/checks.hpp"
#include "support/random.hpp"

namespace flopgate::attention::test {
namespace {

constexpr double kFewElements = 8;

/// Makes channel 0 add `score(key)` to every scaled score.
void shape_scores(Sample& sample, const std::function<float(std::int64_t)>& score) {
  const Shape& shape = sample.shape;
  sample.scale = 0.125F;
  for (std::int64_t at = 0; at < sample.q.size(); at += shape.head_dim) sample.q.set(at, 8);
  for (std::int64_t row = 0; row < sample.k.size() / shape.head_dim; ++row) {
    sample.k.set(row * shape.head_dim, score(row % shape.key_len));
  }
}

}  // namespace

TEST_CASE("two keys are weighed as worked out by hand") {
  for (const DType dtype : dtypes()) {
    // The scores are 0 and ln 3, so the weights are 1/4 and 3/4.
    Sample sample = make_sample(dtype, {1, 1, 1, 1, 2, 4, 1}, Mask::none(), 0);
    sample.scale = std::log(3.0F);
    sample.q.fill(0);
    sample.q.set(0, 1);
    sample.k.set(0, 0);
    sample.k.set(sample.shape.head_dim, 1);
    sample.v.set(0, 8);
    sample.v.set(sample.shape.value_dim, 16);
    sample.d_out.fill(0);
    sample.d_out.set(0, 1);
    const auto check = [&](const reference::Results& results) {
      const double margin = 8 * rounding_of(dtype);
      CHECK(results.out[0] == Approx(14).epsilon(margin));
      CHECK(results.lse[0] == Approx(std::log(4)).epsilon(margin));
      CHECK(results.d_v[0] == Approx(0.25).epsilon(margin));
      CHECK(results.d_q[0] == Approx(0.75 * (16 - 14) * std::log(3)).epsilon(4 * margin));
      CHECK(results.d_k[0] == Approx(0.25 * (8 - 14) * std::log(3)).epsilon(4 * margin));
    };
    check(reference::exact(sample));
    check(reference::unfused(sample));
    on_every_backend([&](const Backend& on) { check(reference::stored(run(on, sample))); });
  }
}

TEST_CASE("heads of 64 and 128 are accurate under every mask") {
  std::vector<Sample> samples;
  for (const DType dtype : dtypes()) {
    for (const Mask& mask : every_mask(tiles(1.3))) {
      samples.push_back(make_sample(dtype, {1, 1, 1, tiles(3.3), tiles(3.3), 64, 64}, mask, 1));
      samples.push_back(make_sample(dtype, {1, 2, 1, tiles(1.1), tiles(2.4), 128, 128}, mask, 1));
    }
  }
  check_accuracy(samples);
}

TEST_CASE("query heads read the KV head of their group") {
  std::vector<Sample> samples;
  for (const DType dtype : dtypes()) {
    for (const std::int64_t kv_heads : {6, 3, 2, 1}) {
      const Shape shape{2, 6, kv_heads, tiles(1.1), tiles(1.1), 9, 9};
      samples.push_back(make_sample(dtype, shape, Mask::causal(), 2));
    }
  }
  check_accuracy(samples);
}

TEST_CASE("lengths around a multiple of a tile are accurate") {
  std::vector<Sample> samples;
  for (const DType dtype : dtypes()) {
    for (const std::int64_t edge : {tiles(1), tiles(3)}) {
      for (const std::int64_t length : {edge - 1, edge, edge + 1}) {
        for (const Mask& mask : every_mask(edge - 1)) {
          samples.push_back(make_sample(dtype, {1, 1, 1, length, length, 6, 7}, mask, 3));
        }
      }
    }
  }
  check_accuracy(samples, kFewElements);
}

TEST_CASE("random shapes and masks are accurate") {
  Random random(4);
  const auto up_to = [&](std::int64_t max) { return random.between(1, static_cast<int>(max)); };
  std::vector<Sample> samples;
  for (const DType dtype : dtypes()) {
    for (std::uint32_t seed = 0; seed < 32; ++seed) {
      const std::int64_t kv_heads = up_to(2);
      const Shape shape{.batch = up_to(2),
                        .heads = kv_heads * up_to(3),
                        .kv_heads = kv_heads,
                        .query_len = up_to(seed % 3 == 0 ? tiles(4) : 20),
                        .key_len = up_to(seed % 5 == 0 ? 20 : tiles(5.5)),
                        .head_dim = up_to(seed % 7 == 0 ? 100 : 20),
                        .value_dim = up_to(seed % 6 == 0 ? 100 : 20)};
      samples.push_back(make_sample(dtype, shape, every_mask(up_to(tiles(2.5)))[seed % 4], seed));
    }
  }
  check_accuracy(samples, 2 * kFewElements);
}

TEST_CASE("a few queries against a long history are accurate") {
  std::vector<Sample> samples;
  for (const DType dtype : dtypes()) {
    for (const Mask& mask : every_mask(1500)) {
      samples.push_back(make_sample(dtype, {1, 4, 1, 3, 4000, 8, 8}, mask, 5));
    }
  }
  check_accuracy(samples);
}

TEST_CASE("a given scale replaces the default") {
  std::vector<Sample> samples;
  for (const DType dtype : dtypes()) {
    for (const float scale : {0.0F, 0.05F, -0.3F}) {
      samples.push_back(make_sample(dtype, {1, 1, 1, 50, tiles(1.7), 8, 8}, Mask::causal(), 6));
      samples.back().scale = scale;
    }
  }
  check_accuracy(samples, kFewElements);
}

TEST_CASE("scores that rise or fall far beyond exp's range are accurate") {
  // From a rise of a few thresholds for rescaling in all, to many in each tile.
  std::vector<Sample> samples;
  for (const DType dtype : dtypes()) {
    for (const float slope : {0.04F, 0.25F, 2.0F, -2.0F}) {
      for (const float offset : {0.0F, -500.0F}) {
        Sample sample = make_sample(dtype, {1, 1, 1, 70, tiles(5.5), 8, 8}, Mask::causal(), 7);
        shape_scores(sample, [&](auto key) { return offset + slope * static_cast<float>(key); });
        samples.push_back(sample);
      }
    }
  }
  check_accuracy(samples);
}

TEST_CASE("rare large elements in every tensor are accurate") {
  Random random(8);
  std::vector<Sample> samples;
  for (const DType dtype : dtypes()) {
    for (const Mask& mask : every_mask(tiles(2))) {
      Sample sample = make_sample(dtype, {1, 2, 1, tiles(2.2), tiles(4.2), 32, 32}, mask, 8);
      for (Buffer* tensor : {&sample.q, &sample.k, &sample.v, &sample.d_out}) {
        for (std::int64_t i = 0; i < tensor->size() / 300; ++i) {
          const int at = random.between(0, static_cast<int>(tensor->size()) - 1);
          tensor->set(at, static_cast<float>(20 * random.normal()));
        }
      }
      samples.push_back(sample);
    }
  }
  check_accuracy(samples);
}

TEST_CASE("an outlier key takes over the rows that like it and leaves the rest") {
  std::vector<Sample> samples;
  for (const DType dtype : dtypes()) {
    for (const std::int64_t key : {tiles(0), tiles(2) - 1, tiles(2), tiles(4.5) - 1}) {
      const Shape shape = fitted({1, 1, 1, tiles(4.5), tiles(4.5), 4, 4});
      samples.push_back(reference::random_sample(shape, Mask::window(tiles(3)), 8, dtype));
      samples.back().k.set(key * shape.head_dim, 30000);
    }
  }
  check_accuracy(samples, kFewElements);
}

TEST_CASE("a NaN in a query or a visible key reaches the output") {
  for (const DType dtype : dtypes()) {
    const Sample clean = make_sample(dtype, {1, 1, 1, 2, tiles(3), 1, 1}, Mask::none(), 9);
    const std::int64_t width = clean.shape.value_dim;
    Sample bad_query = clean;
    Sample bad_key = clean;
    bad_query.q.set(0, kNaN);
    bad_key.k.set(tiles(1.5) * clean.shape.head_dim, kNaN);
    on_every_backend([&](const Backend& on) {
      const Sample result = run(on, bad_query);
      CHECK(std::isnan(result.out.get(0)));
      CHECK(std::isnan(result.d_q.get(0)));
      CHECK(result.out.get(width) == run(on, clean).out.get(width));
      CHECK(std::isnan(run(on, bad_key).out.get(0)));
    });
  }
}

}  // namespace flopgate::attention::test
