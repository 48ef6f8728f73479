#include <cmath>
#include <limits>
#include <random>

#include "helpers.hpp"

namespace flopgate::attention::test {

TEST_CASE("two keys are weighed as worked out by hand") {
  // The scores are 0 and ln 3, so the weights are 1/4 and 3/4.
  Sample sample = random_sample({1, 1, 1, 1, 2, 4, 1}, Mask::none(), 0);
  sample.q = {2, 0, 0, 0};
  sample.k = {0, 5, 5, 5, std::log(3.0F), 7, 7, 7};
  sample.v = {8, 16};
  CHECK(run(sample)[0] == Approx(14));
  CHECK(reference::expected_row(sample, 0)[0] == Approx(14));
}

TEST_CASE("heads of 64 and 128 match the reference under every mask") {
  for (const std::int64_t dim : {64, 128}) {
    for (const Mask& mask : every_mask(50)) {
      check_against_reference(random_sample({1, 1, 1, 201, 201, dim, dim}, mask, 1));
    }
  }
}

TEST_CASE("query heads read the KV head of their group") {
  for (const std::int64_t kv_heads : {6, 3, 2, 1}) {
    check_against_reference(random_sample({2, 6, kv_heads, 45, 45, 8, 8}, Mask::causal(), 2));
  }
}

TEST_CASE("lengths around a tile and a block match the reference") {
  for (const std::int64_t edge : {detail::kTileKeys, detail::kBlockRows}) {
    for (const std::int64_t length : {edge - 1, edge, edge + 1}) {
      for (const Mask& mask : every_mask(edge - 1)) {
        check_against_reference(random_sample({1, 1, 1, length, length, 3, 3}, mask, 3));
      }
    }
  }
}

TEST_CASE("random shapes and masks match the reference") {
  std::mt19937 random(4);
  const auto up_to = [&](std::int64_t max) {
    return 1 + static_cast<std::int64_t>(random()) % max;
  };
  for (std::uint32_t seed = 0; seed < 80; ++seed) {
    const std::int64_t kv_heads = up_to(2);
    const Shape shape{.batch = up_to(2),
                      .heads = kv_heads * up_to(3),
                      .kv_heads = kv_heads,
                      .query_len = up_to(seed % 3 == 0 ? 250 : 20),
                      .key_len = up_to(seed % 5 == 0 ? 20 : 300),
                      .head_dim = up_to(17),
                      .value_dim = up_to(17)};
    check_against_reference(random_sample(shape, every_mask(up_to(150))[seed % 4], seed));
  }
}

TEST_CASE("one query against a long history matches the reference") {
  for (const Mask& mask : every_mask(1500)) {
    check_against_reference(random_sample({1, 4, 1, 1, 4000, 8, 8}, mask, 5));
  }
}

TEST_CASE("a given scale replaces the default") {
  Sample sample = random_sample({1, 1, 1, 20, 110, 8, 8}, Mask::causal(), 6);
  sample.scale = GENERATE(0.0F, 0.05F, -0.7F);
  check_against_reference(sample);
}

TEST_CASE("scores that rise or fall far beyond exp's range stay right") {
  const float slope = GENERATE(0.02F, 1.0F, -1.0F);
  const float offset = GENERATE(0.0F, -500.0F);
  Sample sample = random_sample({1, 1, 1, 40, 400, 1, 5}, Mask::causal(), 7);
  std::ranges::fill(sample.q, 1.0F);
  for (int key = 0; key < 400; ++key) sample.k[key] = offset + slope * static_cast<float>(key);
  // An f32 score near 900 is itself uncertain by 6e-5.
  check_against_reference(sample, 2e-4);
}

TEST_CASE("an outlier key takes over the rows that like it and leaves the rest") {
  const int key = GENERATE(0, 127, 128, 299);
  Sample sample = random_sample({1, 1, 1, 300, 300, 4, 4}, Mask::window(200), 8);
  std::fill_n(sample.k.begin() + key * 4, 4, 0.0F);
  sample.k[key * 4] = 1e20F;
  check_against_reference(sample);
}

TEST_CASE("a NaN in a query or a visible key reaches the output") {
  const Sample clean = random_sample({1, 1, 1, 2, 200, 1, 1}, Mask::none(), 9);
  Sample bad_query = clean;
  Sample bad_key = clean;
  bad_query.q[0] = bad_key.k[100] = std::numeric_limits<float>::quiet_NaN();
  on_every_instruction_set([&] {
    CHECK(std::isnan(run(bad_query)[0]));
    CHECK(run(bad_query)[1] == run(clean)[1]);
    CHECK(std::isnan(run(bad_key)[0]));
  });
}

}  // namespace flopgate::attention::test
