// What no forward pass of transformers shows: recurrences, indexers, extra parts and memory. The
// expected values are the layers' formulas, written out.
#include "gate/flops/model_samples.hpp"

using namespace flopgate;

namespace {

constexpr int kWidth = 48;
constexpr int kVocabulary = 100;

Model with_layers(const std::string& layer, const std::string& top = "") {
  return samples::from_toml("hidden_size = 48\nvocab_size = 100\nmlp_width = 0\ngated = true\n" +
                            top + "\n[[layer]]\ncount = 1\n" + replace_all(layer, "; ", "\n"));
}

Workload decoding(int seq, int batch = 1) {
  return {.seq = Count(seq), .batch = Count(batch), .pass = Pass::kDecode};
}

const std::string kGrouped = "heads = 4; kv_heads = 2; head_dim = 8";
constexpr int kGroupedWeights = kWidth * 8 * (4 + 2 + 2 + 4);
const std::string kStates = "; state_heads = 6; state_key_dim = 5; state_value_dim = 7";

}  // namespace

TEST_CASE("a recurrence costs the same for every token") {
  const auto [kind, products] = GENERATE(
      table<std::string, int>({{"delta_net", 3}, {"kda", 3}, {"lightning", 2}, {"mamba2", 2}}));
  const Model model = with_layers("recurrent = '" + kind + "'" + kStates);
  CHECK(count_flops(model, samples::forward(1000)).attention ==
        Count(2 * 1000 * products * 6 * 5 * 7));
  CHECK(count_flops(model, decoding(1000)).attention == Count(2 * products * 6 * 5 * 7));
}

TEST_CASE("an indexer scores every earlier key or entry, and attention only those it picks") {
  const std::string indexed = kGrouped + "; index_heads = 3; index_dim = 5; top_keys = 4";
  const auto step = [](const std::string& layer) {
    const ModelFlops flops = count_flops(with_layers(layer), decoding(101));
    return std::pair<int, int>(samples::part(flops, "index scores") / 2,
                               samples::part(flops, "scores and values") / (4 * 4 * 8));
  };
  CHECK(step(indexed) == std::pair(101 * 3 * (5 + 1), 4));
  CHECK(step(indexed + "; block = 2") == std::pair(101 * 3 * 5, 3));
  CHECK(step(indexed + "; compress = 4; window = 10") == std::pair(25 * 3 * 5, 10 + 4));
}

TEST_CASE("a prefill has logits for the last token of each document") {
  const Model model = with_layers(kGrouped);
  const ModelFlops prefill =
      count_flops(model, workload_of({.pass = Pass::kPrefill, .documents = {Count(4), Count(6)}}));
  CHECK(prefill.weights == Count(2 * (10 * kGroupedWeights + 2 * kWidth * kVocabulary)));
  CHECK(prefill.attention == Count(4 * 4 * 8 * (10 + 21)));
}

TEST_CASE("prediction layers and a vision tower count only on request") {
  const Model model =
      with_layers(kGrouped + "; [[layer]]; count = 1; prediction = true; " + kGrouped,
                  "vision_width = 10\nvision_layers = 3\nvision_mlp_width = 30\n"
                  "patch_size = 7\nmerged_patches = 4\nmergers = 2");
  const int text = kGroupedWeights + kWidth * kVocabulary;
  Workload workload = samples::forward(9);
  const ModelFlops plain = count_flops(model, workload);
  CHECK(plain.weights == Count(2 * 9 * text));
  CHECK_THAT(join(plain.left_out, "; "), has("vision tower") && has("multi-token prediction"));

  workload.prediction_layers = Count(2);
  CHECK(count_flops(model, workload).weights ==
        Count(2 * 9 * (text + 2 * (text + 2 * kWidth * kWidth))));
  CHECK(count_flops(model, workload).parameters == plain.parameters);
  CHECK_THROWS_WITH(count_flops(with_layers(kGrouped), workload), has("prediction = true"));

  workload = samples::forward(9);
  workload.patches = {Count(8), Count(12)};
  const int tower =
      20 * (7 * 10 + 3 * (4 * 100 + 2 * 10 * 30)) + 5 * 2 * (16 * 100 + 4 * 10 * kWidth);
  CHECK(count_flops(model, workload).weights == Count(2 * (9 * text + tower)));
  CHECK(samples::part(count_flops(model, workload), "vision scores and values") ==
        2 * 3 * 2 * 10 * (64 + 144));
  CHECK_THROWS_WITH(count_flops(with_layers(kGrouped), workload), has("need a vision tower"));
  workload.patches = {Count(9)};
  CHECK_THROWS_WITH(count_flops(model, workload), has("4 patches make a token"));
}

TEST_CASE("the KV cache holds what each kind of layer must keep") {
  const auto [layer, numbers] = GENERATE(table<std::string, int>({
      {kGrouped, 100 * 2 * 16},
      {kGrouped + "; window = 30", 30 * 2 * 16},
      {kGrouped + "; chunk = 30", 30 * 2 * 16},
      {kGrouped + "; window = 300", 100 * 2 * 16},
      {kGrouped + "; values = 'shared'", 0},
      {kGrouped + "; causal = false", 0},
      {kGrouped + "; top_keys = 4; index_heads = 3; index_dim = 5", 100 * (2 * 16 + 5)},
      {kGrouped + "; values = 'keys'; window = 10; compress = 8", (10 + 12) * 2 * 8},
      {"heads = 4; head_dim = 12; kv_rank = 9; rope_dim = 4", 100 * (9 + 4)},
      {"recurrent = 'delta_net'; state_key_heads = 2; conv_kernel = 4" + kStates,
       6 * 5 * 7 + 3 * (6 * 7 + 2 * 2 * 5)},
  }));
  CAPTURE(layer);
  CHECK(count_flops(with_layers(layer), decoding(100, 3)).kv_cache_bytes == Count(3 * 2 * numbers));
  CHECK(count_flops(with_layers(layer, "bits = 32"), samples::training(100)).kv_cache_bytes ==
        Count(4 * numbers));
}

TEST_CASE("a decoding step reads its weights once, the experts that it meets, and its caches") {
  const Model model = with_layers(kGrouped + "; mlp_width = 10; experts = 8; active_experts = 3");
  const int expert = 3 * kWidth * 10;
  const int others = kGroupedWeights + kWidth * 8 + kWidth * kVocabulary;
  const int cache = 100 * 2 * 16;
  const ModelFlops one = count_flops(model, decoding(100));
  CHECK(one.parameters == Count(others + 8 * expert + kWidth * kVocabulary));
  CHECK(one.active_parameters == Count(others + 3 * expert + kWidth * kVocabulary));
  CHECK(one.decode_bytes == Count(2 * (others + 3 * expert + cache)));

  Workload many = decoding(100, 5);
  many.weight_bits = parse_dtype("int4");
  many.cache_bits = parse_dtype("FP8");
  CHECK(count_flops(model, many).decode_bytes == Count((others + 8 * expert) / 2 + 5 * cache));
}
