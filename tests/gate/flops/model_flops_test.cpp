#include "flops/models/model_flops.hpp"
#include "flops/exact.hpp"
#include "gate/flops/model_samples.hpp"

using namespace flopgate;

TEST_CASE("decoding token by token sums to the forward pass, and training is three of those") {
  const Model model = samples::from_toml(R"(
    hidden_size = 12
    vocab_size = 50
    heads = 4
    mlp_width = 20
    gated = false
    layer = [{count = 2, window = 5}, {count = 3, chunk = 7, kv_heads = 2, gated = true},
             {count = 1, head_dim = 6, kv_rank = 3, rope_dim = 2, experts = 4, active_experts = 2}])");
  Integer decoded = 0;
  for (int seq = 1; seq <= 30; ++seq) {
    decoded += integer_of(count_flops(model, {.seq = Count(seq), .pass = Pass::kDecode}).total);
    REQUIRE(integer_of(count_flops(model, samples::forward(seq)).total) == decoded);
    const ModelFlops step = count_flops(model, samples::training(seq));
    REQUIRE(integer_of(step.total) == 3 * decoded);
    Integer parts = 0;
    for (const FlopsPart& part : step.parts) parts += integer_of(part.flops);
    REQUIRE(parts == 3 * decoded);
  }
}

TEST_CASE("counts stay exact at any size") {
  Model model = samples::one_head();
  model.layers[0].count = kLargestSize;
  const Workload workload{.seq = parse_amount("1e30"), .batch = parse_amount("1e15")};
  const Integer seq = pow(Integer(10), 30);
  CHECK(integer_of(count_flops(model, workload).attention) ==
        6 * seq * (seq + 1) * pow(Integer(10), 27));
}

TEST_CASE("a description in TOML is refused where it is unclear") {
  const auto [keys, message] = GENERATE(table<std::string, std::string>({
      {"windw = 4", "model.toml:7: unknown key 'windw'; the nearest valid one is 'window'"},
      {"window = 0", "window: it must lie between 1 and"},
      {"window = 4\nchunk = 4", "not both"},
      {"chunk = 4\ncausal = false", "always causal"},
      {"top_keys = 5\nblock = 2", "it does not divide top_keys"},
      {"index_heads = 2", "it needs top_keys"},
      {"recurrent = 'lstm'", "expected one of none, delta_net"},
      {"kv_heads = 2", "it is more than heads"},
      {"kv_rank = 2", "head_dim: this key is missing"},
      {"rope_dim = 2", "it needs kv_rank"},
      {"active_experts = 2", "it needs experts"},
      {"experts = 2", "active_experts: this key is missing"},
      {"experts = 2\nactive_experts = 3", "it is more than experts"},
      {"[[layer]]\ncount = 1\nheads = 1\nmlp_width = 4", "gated: this key is missing"},
  }));
  CHECK_THROWS_WITH(samples::one_head(keys), has(message));
}

TEST_CASE("a description needs layers, and a format that is known") {
  CHECK_THROWS_WITH(samples::from_toml("hidden_size = 1\nvocab_size = 1"), has("one [[layer]]"));
  CHECK_THROWS_WITH(samples::from_toml("format = 2\nnovel = 1"), has("reads format 1 alone"));
}

TEST_CASE("amounts and rates are read as they are typed") {
  for (const char* text : {"32768", " 32_768 ", "3.2768e4", "032768"}) {
    CHECK(parse_amount(text) == Count(32768));
  }
  for (const char* text : {"", "0", "-1", "1.5", "32k", "32,768", "1e31"}) {
    CHECK_THROWS(parse_amount(text));
  }
  for (const char* text : {"989e12", "989T", "989 TFLOP/s", "989tflops", "0.989 PF"}) {
    CHECK(parse_flop_rate(text) == Approx(989e12));
  }
  for (const char* text : {"", "989", "-1T", "nan", "inf", "989 TB/s", "T", "989,4T"}) {
    CHECK_THROWS(parse_flop_rate(text));
  }
}
