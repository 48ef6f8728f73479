#include <cmath>
#include <limits>

#include "helpers.hpp"

namespace flopgate::attention::test {
namespace {

constexpr float kPoison = std::numeric_limits<float>::quiet_NaN();

/// The keys that the kernel gives weight to, a word per query. With V the identity, the output is
/// the matrix of weights.
std::string picture(const Mask& mask, std::int64_t queries, std::int64_t keys) {
  Sample sample = random_sample({1, 1, 1, queries, keys, 2, keys}, mask, 1);
  for (std::int64_t i = 0; i < keys * keys; ++i) sample.v[i] = i / keys == i % keys ? 1.0F : 0.0F;
  const std::vector<float> weights = run(sample);
  std::string text;
  for (std::int64_t i = 0; i < queries * keys; ++i) {
    if (i > 0 && i % keys == 0) text += ' ';
    text += weights[i] == 0 ? '.' : 'x';
  }
  return text;
}

}  // namespace

TEST_CASE("each mask has the documented pattern") {
  CHECK(picture(Mask::none(), 2, 3) == "xxx xxx");
  CHECK(picture(Mask::causal(), 3, 3) == "x.. xx. xxx");
  CHECK(picture(Mask::window(1), 3, 3) == "x.. .x. ..x");
  CHECK(picture(Mask::window(2), 4, 4) == "x... xx.. .xx. ..xx");
  CHECK(picture(Mask::chunked(2), 5, 5) == "x.... xx... ..x.. ..xx. ....x");
}

TEST_CASE("masks align bottom-right when the lengths differ") {
  CHECK(picture(Mask::causal(), 2, 4) == "xxx. xxxx");
  CHECK(picture(Mask::causal(), 4, 2) == ".. .. x. xx");
  CHECK(picture(Mask::window(2), 2, 5) == "..xx. ...xx");
  CHECK(picture(Mask::chunked(3), 3, 5) == "xxx.. ...x. ...xx");
}

TEST_CASE("a window or chunk longer than the sequence is causal") {
  constexpr std::int64_t kHuge = std::numeric_limits<std::int64_t>::max();
  CHECK(picture(Mask::window(kHuge), 4, 3) == "... x.. xx. xxx");
  CHECK(picture(Mask::chunked(kHuge), 4, 3) == "... x.. xx. xxx");
}

TEST_CASE("a query that sees no key gives zeros, whatever the values hold") {
  Sample more_queries = random_sample({1, 1, 1, 200, 3, 4, 4}, Mask::causal(), 2);
  std::ranges::fill(more_queries.v, kPoison);
  const Sample no_keys = random_sample({1, 1, 1, 197, 0, 4, 4}, Mask::none(), 2);
  const std::vector<float> zeros(197 * 4);
  on_every_instruction_set([&] {
    CHECK(same_bits(std::span<const float>(run(more_queries)).first(zeros.size()), zeros));
    CHECK(same_bits(run(no_keys), zeros));
  });
}

TEST_CASE("masked tiles are skipped, not computed and given no weight") {
  // Zero times NaN is NaN, so a poisoned value marks each row that computes with it.
  constexpr std::int64_t kLength = 400;
  constexpr std::int64_t kWidestPanel = 48;
  const Mask mask = GENERATE(Mask::causal(), Mask::window(70), Mask::chunked(70));
  const std::int64_t key = GENERATE(100, 230, 399);
  Sample sample = random_sample({1, 1, 1, kLength, kLength, 1, 1}, mask, 3);
  sample.v[key] = kPoison;
  INFO(describe(sample) << ", poison at " << key);

  std::vector<std::int64_t> far_queries;
  for (std::int64_t query = 0; query < kLength; ++query) {
    const bool before = query + kWidestPanel <= key;
    const bool after = query - kWidestPanel >= key &&
                       !reference::sees(mask, sample.shape, query - kWidestPanel + 1, key);
    if (before || after) far_queries.push_back(query);
  }
  REQUIRE_FALSE(far_queries.empty());
  on_every_instruction_set([&] {
    const std::vector<float> out = run(sample);
    CHECK(std::isnan(out[key]));
    CHECK(std::ranges::none_of(far_queries, [&](auto query) { return std::isnan(out[query]); }));
  });
}

TEST_CASE("keys that no query sees have no effect") {
  const Sample clean = random_sample({1, 2, 1, 5, 300, 4, 4}, Mask::window(50), 4);
  Sample poisoned = clean;
  const std::int64_t unseen_keys = 300 - 5 - 49;
  std::fill_n(poisoned.k.begin(), unseen_keys * 4, kPoison);
  std::fill_n(poisoned.v.begin(), unseen_keys * 4, kPoison);
  on_every_instruction_set([&] { CHECK(same_bits(run(poisoned), run(clean))); });
}

}  // namespace flopgate::attention::test
