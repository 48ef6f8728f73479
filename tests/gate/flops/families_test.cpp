#include <fmt/format.h>

#include <cstring>
#include <set>

#include "flops/configs/family_table.hpp"
#include "flops/configs/hf_config.hpp"
#include "gate/flops/model_samples.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "text/json.hpp"

using namespace flopgate;

namespace {

const std::string kCommonKeys = R"("hidden_size": 64, "vocab_size": 100, "num_hidden_layers": 7,
  "num_attention_heads": 4, "num_key_value_heads": 2, "intermediate_size": 96)";

const std::string kExpertKeys = R"("num_local_experts": 8, "num_experts_per_tok": 2)";

const std::string kLatentKeys = R"("kv_lora_rank": 16, "qk_nope_head_dim": 8, "qk_rope_head_dim": 4,
  "v_head_dim": 6, "n_routed_experts": 8, "num_experts_per_tok": 2, "moe_intermediate_size": 24)";

std::string config_of(const std::string& type, const std::string& more = "") {
  return fmt::format(R"({{"model_type": "{}", {}{}{}}})", type, kCommonKeys,
                     more.empty() ? "" : ", ", more);
}

// "4 causal, MLP 96; 3 window of 5, 2+1 of 8 x 96"
std::string layers_in(const std::string& config) {
  Strings kinds;
  for (const auto& [count, layer] : parse_model(config, "config.json").layers) {
    const Mlp& mlp = layer.mlp;
    const std::string experts =
        fmt::format("{}+{} of {} x", mlp.active_experts, mlp.shared_experts, mlp.experts);
    kinds.push_back(fmt::format("{} {}, {} {}", count, describe(layer.mask),
                                mlp.experts == 0 ? "MLP" : experts, mlp.width));
  }
  return join(kinds, "; ");
}

std::string weights_in(const std::string& config) {
  return count_flops(parse_model(config, "config.json"), samples::forward(1)).weights.digits();
}

}  // namespace

TEST_CASE("each family gives its layers their masks and MLPs") {
  const std::string llama4 = kExpertKeys + R"(, "intermediate_size_mlp": 200, )";
  const std::string listed = R"("sliding_window": 5, "layer_types": ["full_attention",
    "sliding_attention", "full_attention", "full_attention", "full_attention", "full_attention",
    "full_attention"])";
  const std::vector<std::array<std::string, 3>> cases = {
      {"llama", R"("sliding_window": 5)", "7 causal, MLP 96"},
      {"qwen2", R"("sliding_window": 5, "use_sliding_window": false, "max_window_layers": 2)",
       "7 causal, MLP 96"},
      {"qwen3", R"("sliding_window": 5, "use_sliding_window": true, "max_window_layers": 2)",
       "2 causal, MLP 96; 5 window of 5, MLP 96"},
      {"mistral", R"("sliding_window": 5)", "7 window of 5, MLP 96"},
      {"mixtral", kExpertKeys + R"(, "sliding_window": null)", "7 causal, 2+0 of 8 x 96"},
      {"gemma2", R"("sliding_window": 5)", "4 window of 5, MLP 96; 3 causal, MLP 96"},
      {"gemma2", listed, "6 causal, MLP 96; 1 window of 5, MLP 96"},
      {"gemma3_text", "", "6 window of 4,096, MLP 96; 1 causal, MLP 96"},
      {"gemma3", R"("sliding_window": 5, "sliding_window_pattern": 3)",
       "5 window of 5, MLP 96; 2 causal, MLP 96"},
      {"gpt_oss", kExpertKeys + ", " + listed,
       "6 causal, 2+0 of 8 x 96; 1 window of 5, 2+0 of 8 x 96"},
      {"llama4_text",
       llama4 +
           R"("attention_chunk_size": 5, "interleave_moe_layer_step": 2, "no_rope_layers": [])",
       "4 chunks of 5, MLP 200; 2 chunks of 5, 2+1 of 8 x 96; 1 causal, 2+1 of 8 x 96"},
      {"llama4",
       llama4 +
           R"("attention_chunk_size": 5, "moe_layers": [0], "no_rope_layers": [1,0,0,0,0,0,0])",
       "1 chunks of 5, 2+1 of 8 x 96; 6 causal, MLP 200"},
      {"llama4", llama4 + R"("attention_chunk_size": null, "moe_layers": [])", "7 causal, MLP 200"},
      {"qwen3_moe",
       R"("num_experts": 8, "num_experts_per_tok": 2, "moe_intermediate_size": 24,
          "decoder_sparse_step": 2, "mlp_only_layers": [3])",
       "5 causal, MLP 96; 2 causal, 2+0 of 8 x 24"},
      {"qwen3_moe", kExpertKeys + R"(, "moe_intermediate_size": 24, "decoder_sparse_step": 1)",
       "7 causal, 2+0 of 8 x 24"},
      {"deepseek_v2",
       kLatentKeys + R"(, "q_lora_rank": null, "n_shared_experts": 3, "first_k_dense_replace": 1,
                        "moe_layer_freq": 3)",
       "5 causal, MLP 96; 2 causal, 2+3 of 8 x 24"},
  };
  for (const auto& [type, keys, layers] : cases) {
    CAPTURE(type, keys);
    CHECK(layers_in(config_of(type, keys)) == layers);
  }
}

TEST_CASE("latent attention is counted matrix by matrix") {
  const std::string keys =
      kLatentKeys + R"(, "first_k_dense_replace": 0, "n_shared_experts": 1, "q_lora_rank": )";
  const auto expected = [](int queries) {
    const int attention = queries + 64 * (16 + 4) + 16 * 4 * (8 + 6) + 4 * 6 * 64;
    return std::to_string(2 * (7 * (attention + 64 * 8 + 3 * 3 * 64 * 24) + 64 * 100));
  };
  CHECK(weights_in(config_of("deepseek_v3", keys + "10")) == expected(64 * 10 + 10 * 4 * 12));
  CHECK(weights_in(config_of("deepseek_v2", keys + "null")) == expected(64 * 4 * 12));
}

TEST_CASE("GPT-2 has twelve squares of weights in a layer") {
  const std::string config = R"({"model_type": "gpt2", "n_embd": 768, "n_layer": 12, "n_head": 12,
    "vocab_size": 50257, "n_inner": null})";
  CHECK(weights_in(config) == std::to_string(2 * (12 * 12 * 768 * 768 + 768 * 50257)));
}

TEST_CASE("defaults that a config relies on are listed, and so is what is left out") {
  const Model model =
      parse_model(R"({"model_type": "gemma3", "vision_config": {"a": 1}, "text_config":
    {"hidden_size": 2560, "intermediate_size": 10240, "num_hidden_layers": 34}})",
                  "config.json");
  CHECK(std::set(model.defaults.begin(), model.defaults.end()) ==
        std::set<std::string>{"num_attention_heads = 8", "num_key_value_heads = 4",
                              "head_dim = 256", "vocab_size = 262208", "sliding_window_pattern = 6",
                              "sliding_window = 4096"});
  CHECK(count_flops(model, samples::forward(1)).left_out.at(0) == "the vision tower");
}

TEST_CASE("a config is never guessed at") {
  const std::string llama = config_of("llama");
  const auto with = [&](const std::string& from, const std::string& to) {
    return replace_all(llama, from, to);
  };
  const std::vector<std::pair<std::string, std::string>> cases = {
      {config_of("lama"),
       "config.json: model_type: 'lama' is unknown; the nearest known one is 'llama'"},
      {config_of("llama", R"("num_experts": 8)"), "num_experts: this may change the count"},
      {config_of("llama", R"("kv_lora_rank": 8)"), "kv_lora_rank: this may change the count"},
      {config_of("llama", R"("add_cross_attention": true)"),
       "add_cross_attention: this may change"},
      {config_of("llama", R"("architectures": ["LlamaForJuggling"])"),
       "'LlamaForJuggling' has after its last layer is unknown"},
      {with("model_type", "type"), "model_type: this key is missing"},
      {with("vocab_size", "vocab"), "vocab_size: this key is missing"},
      {R"({"model_type": "llama4", "text_config": {"a": 1}})", "text_config.hidden_size: this"},
      {config_of("mixtral"), "num_experts: this key is missing; other names for it"},
      {with(": 64", ": 64.5"), "hidden_size: expected a whole number"},
      {with(": 64", ": null"), "not null"},
      {with(": 4,", ": 0,"), "num_attention_heads: expected a whole number from 1"},
      {with(": 7", ": 10001"), "past the limit of 10000"},
      {config_of("llama", R"("hidden_size": 32)"), "hidden_size: this key is there twice"},
      {config_of("llama", R"("layer_types": ["full_attention"])"), "it lists 1 layer, but"},
      {with(": 7", R"(: 1, "layer_types": ["linear_attention"])"), "'linear_attention' is none"},
      {config_of("llama", R"("use_bidirectional_attention": true)"), "is not understood for llama"},
      {with(": 96", ": 96,"), "line 2 is no JSON"},
      {llama + llama, "More text follows"},
      {"[]", "no JSON object"},
      {" \n", "it is empty"},
  };
  for (const auto& [config, message] : cases) {
    CAPTURE(config);
    CHECK_THROWS_WITH(parse_model(config, "config.json"), has(message));
  }
}

TEST_CASE("every type gives what transformers built and PyTorch counted") {
  constexpr int kTokens = 23;
  std::set<std::string> types;
  // `./dev oracle --write` makes this file.
  for (const std::string& line :
       split(read_file(SOURCE_TREE "/tests/gate/flops/transformers.jsonl"), '\n')) {
    const JsonDocument document(line);
    const JsonField record = document.top();
    const std::size_t start = line.find("\"config\":") + std::strlen("\"config\":");
    const std::string config = line.substr(start, line.size() - start - 1);
    CAPTURE(config);
    const Model model = parse_model(config, "config.json");
    types.insert(model.family);
    const ModelFlops flops = count_flops(model, samples::forward(kTokens));
    CHECK(flops.parameters == Count(record.number_at("parameters")));
    if (!record["weights"].is_present()) continue;
    CHECK(flops.weights == Count(record.number_at("weights")));
    CHECK(samples::part(flops, "scores and values") == record.number_at("scores_and_values"));
  }
  // The manual lists the others, which no oracle has checked.
  const std::string manual = read_file(SOURCE_TREE "/docs/models.md");
  for (const std::string& type : family_types()) {
    CAPTURE(type);
    CHECK((types.contains(type) || contains(type, ":") || contains(manual, "`" + type + "`")));
  }
}

TEST_CASE("a config's own words decide its mask, its head and the size of its heads") {
  CHECK(layers_in(config_of("qwen2", R"("is_causal": false)")) == "7 no mask, MLP 96");
  CHECK(layers_in(
            config_of("gemma3", R"("use_bidirectional_attention": true, "sliding_window": 8)")) ==
        "6 two-way window of 5, MLP 96; 1 no mask, MLP 96");
  CHECK(layers_in(config_of("qwen3_moe", kExpertKeys + R"(, "moe_intermediate_size": 24,
    "use_sliding_window": true, "sliding_window": 5, "max_window_layers": 3)")) ==
        "7 window of 5, 2+0 of 8 x 24");
  const auto model = [](const std::string& type, const std::string& more) {
    return parse_model(config_of(type, more), "config.json");
  };
  for (const auto& [type, size] :
       {std::pair{"llama", 16}, {"qwen3", 128}, {"gemma2", 256}, {"gpt_oss", 64}}) {
    const std::string more = size == 64 ? kExpertKeys : "";
    CHECK(model(type, more).layers[0].layer.attention.key_dim == size);
  }
  const auto logits = [&](const std::string& name) {
    const Model named = model("llama", R"("architectures": [")" + name + "\"]");
    return samples::part(count_flops(named, samples::forward(10)), "logits");
  };
  CHECK(logits("LlamaForCausalLM") == 2 * 10 * 64 * 100);
  CHECK(logits("LlamaForSequenceClassification") == 2 * 10 * 64 * 2);
  CHECK(logits("LlamaModel") == 0);
}

TEST_CASE("an unknown type is offered a draft that can be counted") {
  std::string message;
  try {
    parse_model(config_of("novel", R"("depth_loops": 3)"), "config.json");
  } catch (const Error& error) {
    message = error.what();
  }
  CHECK_THAT(message, has("'novel' is unknown") && has("# Not taken into account: depth_loops"));
  const Model draft = samples::from_toml(message.substr(message.find("# A draft")));
  CHECK(count_flops(draft, samples::forward(1)).weights.digits() == weights_in(config_of("llama")));
}

TEST_CASE("an override sets a key, and a misspelt one is refused") {
  const auto read = [](const std::string& more, const std::string& setting) {
    return read_model_file(config_of("llama", more), "config.json", {.overrides = {setting}}).model;
  };
  CHECK(read("", "num_hidden_layers = 3").layers[0].count == 3);
  CHECK(read(R"("num_loops": 2)", "num_loops=null").layers[0].count == 7);
  CHECK_THROWS_WITH(read("", "num_hiden_layer=3"), has("num_hiden_layer: this may change"));
  CHECK_THROWS_WITH(read("", "layers"), has("is not key=value"));
}

TEST_CASE("a config gives the same count however it was saved") {
  const std::string llama = config_of("llama");
  CHECK(weights_in("\xef\xbb\xbf" + replace_all(llama, "\n", "\r\n") + "\r\n") ==
        weights_in(llama));
  CHECK(weights_in(replace_all(llama, ": 64", ": 64.0")) == weights_in(llama));
  CHECK(weights_in(config_of("llama", R"("limit": [Infinity, NaN], "head_dim": null)")) ==
        weights_in(llama));
}

TEST_CASE("published configs give the reference counts") {
  const auto corpus = environment_value("FLOPGATE_CORPUS");
  if (!corpus) {
    WARN("TEST SKIPPED: FLOPGATE_CORPUS is not set");
    return;
  }
  const auto load = [&](const std::string& name) {
    return parse_model(read_file(fs::path(*corpus) / "model-configs" / name), name);
  };
  const LeadingJson reference =
      parse_leading_json(read_file(fs::path(*corpus) / "model-flops.json"));
  REQUIRE(reference.value["models"].MemberCount() > 0);
  for (const auto& file : reference.value["models"].GetObject()) {
    const Model model = load(spelling_of(file.name));
    for (const auto& length : file.value.GetObject()) {
      CAPTURE(spelling_of(file.name), spelling_of(length.name));
      const ModelFlops flops = count_flops(model, {.seq = parse_amount(spelling_of(length.name))});
      for (const Component component : kComponents) {
        const std::string key(name_of(component));
        CHECK(flops.of(component).digits() == spelling_of(length.value["exact"][key.c_str()]));
      }
    }
  }
  const ModelFlops deepseek =
      count_flops(load("deepseek-v3.json"), {.seq = Count(4096), .pairs = Convention::kArea});
  CHECK(deepseek.total.to_double() / 4096 == Approx(250.45e9).margin(0.005e9));
}

TEST_CASE("published configs of hybrid and sparse models give their checkpoints' sizes") {
  const auto corpus = environment_value("FLOPGATE_CORPUS");
  if (!corpus) {
    WARN("TEST SKIPPED: FLOPGATE_CORPUS is not set");
    return;
  }
  std::map<std::string, double> billions;
  for (const auto& file : fs::directory_iterator(fs::path(*corpus) / "model-configs-2026")) {
    if (file.path().extension() != ".json") continue;
    const Model model = parse_model(read_file(file.path()), file.path());
    billions[file.path().stem()] = count_flops(model, {}).parameters.to_double() / 1e9;
  }
  for (const auto& [name, size] : {std::pair{"kimi-k2", 1026.41},
                                   {"minimax-m2.7", 228.69},
                                   {"qwen3-next-80b-a3b", 79.67},
                                   {"mimo-7b", 7.62},
                                   {"nemotron-3-super-120b-a12b", 120.67},
                                   {"deepseek-v4-flash", 284.33}}) {
    CHECK(billions.at(name) == Approx(size).margin(0.005));
  }
}

TEST_CASE("an override counts under any of a key's names") {
  const std::string keys =
      R"("num_experts_per_tok": 2, "moe_intermediate_size": 24, "num_experts": )";
  const auto experts_in = [&](const std::string& experts, const Strings& overrides) {
    const Model model = read_model_file(config_of("qwen3_moe", keys + experts), "config.json",
                                        {.overrides = overrides})
                            .model;
    return model.layers.at(0).layer.mlp.experts;
  };
  CHECK(experts_in("8", {"num_local_experts=4"}) == 4);
  CHECK(experts_in("8", {}) == 8);
}

TEST_CASE("a wrapper of transformers says what follows the text model's last layer") {
  const auto wrapped = [](const std::string& name, const std::string& more = "") {
    return weights_in(
        fmt::format(R"({{"model_type": "llava", "architectures": ["{}"], {} "text_config": {}}})",
                    name, more, config_of("llama")));
  };
  CHECK(wrapped("LlavaModel") ==
        weights_in(config_of("llama", R"("architectures": ["LlamaModel"])")));
  CHECK(wrapped("LlavaForConditionalGeneration") == weights_in(config_of("llama")));
  CHECK(wrapped("OwnChatModel", R"("auto_map": {"AutoModel": "own"},)") ==
        weights_in(config_of("llama")));
}

TEST_CASE("a null is read as transformers reads it, and a list of layers' ids is not passed over") {
  CHECK(weights_in(config_of("seed_oss", R"("head_dim": null)")) ==
        weights_in(config_of("seed_oss", R"("head_dim": 16)")));
  const std::string falcon = R"({"model_type": "falcon", "hidden_size": 64, "vocab_size": 100,
    "num_hidden_layers": 2, "num_attention_heads": 4, "multi_query": )";
  CHECK(weights_in(falcon + "null}") == weights_in(falcon + "false}"));
  CHECK_THROWS_WITH(weights_in(config_of("llama", R"("moe_layer_ids": [1])")),
                    has("moe_layer_ids"));
}
