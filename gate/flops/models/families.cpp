// The Hugging Face families. A new one is a row of kFamilies, with a function for its
// layers or its masks if none here fits.
#include <array>
#include <functional>
#include <map>

#include "flops/models/hf_config.hpp"
#include "flops/models/model_file.hpp"

namespace flopgate {
namespace {

// A model layer by layer, as a config.json describes it.
struct Stack {
  Size hidden_size = 0;
  Size vocab_size = 0;
  std::vector<Layer> layers;
  std::optional<Size> default_window;  ///< For a family whose configs may leave theirs out.

  Size depth() const { return static_cast<Size>(layers.size()); }

  /// Gives `read()` to each layer whose index is `picked`. It is read once, and only if one is,
  /// so a config need not describe what none of its layers has.
  template <typename Value, typename Picked, typename Read>
  void set(Value Layer::*member, Picked picked, Read read) {
    std::optional<Value> value;
    for (Size i = 0; i < depth(); ++i) {
      if (!picked(i)) continue;
      if (!value) value = read();
      layers[i].*member = *value;
    }
  }
};

Mask read_local_mask(const HfConfig& config, std::string_view key, Mask::Kind kind) {
  const std::optional<Size> keys = config.size_or_null(key);
  return keys ? Mask{kind, *keys} : Mask{};
}

// As many copies of `layer` as `key` says.
std::vector<Layer> repeat_layer(const HfConfig& config, std::string_view key, const Layer& layer) {
  constexpr Size kMostLayers = 10'000;
  const Size count = config.size(key);
  if (count > kMostLayers) {
    config.fail(key, fmt::format("past the limit of {}; describe the model in TOML", kMostLayers));
  }
  return std::vector<Layer>(count, layer);
}

// Layers with this attention and MLP, by the keys that most families share.
Stack common_stack(const HfConfig& config, const Attention& attention, const Mlp& mlp = {}) {
  return {config.size("hidden_size"), config.size("vocab_size"),
          repeat_layer(config, "num_hidden_layers", {.attention = attention, .mlp = mlp})};
}

// Heads of one size for keys and values: `head_dim`, or else their share of the hidden size.
Attention grouped_attention(HfConfig& config, Size heads, Size kv_heads) {
  const Size hidden = config.size("hidden_size");
  if (!config.has("head_dim") && hidden % heads != 0) {
    config.fail("head_dim", "this key is missing, and the heads do not divide hidden_size");
  }
  if (kv_heads > heads) config.fail("num_key_value_heads", "it is more than the number of heads");
  const Size head_dim = config.size_or("head_dim", hidden / heads);
  return {heads, kv_heads, head_dim, head_dim};
}

// The same, with both numbers of heads from their usual keys.
Attention common_attention(HfConfig& config) {
  const Size heads = config.size("num_attention_heads");
  return grouped_attention(config, heads, config.size("num_key_value_heads"));
}

// A gated mixture, with `shared` more experts of the same width that every token passes.
Mlp read_experts(const HfConfig& config, std::string_view count_key, std::string_view width_key,
                 Size shared = 0) {
  const Mlp mlp{.width = config.size(width_key),
                .experts = config.size(count_key),
                .active_experts = config.size("num_experts_per_tok"),
                .shared_experts = shared,
                .shared_width = config.size(width_key)};
  if (mlp.active_experts > mlp.experts) {
    config.fail("num_experts_per_tok", fmt::format("it is more than {}", count_key));
  }
  return mlp;
}

// The window or the chunks that the config names; plain causal if their size is null.
Mask read_window(HfConfig& config, const Stack& stack) {
  if (stack.default_window) {
    return {Mask::kWindow, config.size_or("sliding_window", *stack.default_window)};
  }
  return read_local_mask(config, "sliding_window", Mask::kWindow);
}

Mask read_chunks(const HfConfig& config) {
  return read_local_mask(config, "attention_chunk_size", Mask::kChunked);
}

// For each layer, whether the list of indices under `key` names it.
std::vector<bool> listed_layers(const HfConfig& config, std::string_view key, const Stack& stack) {
  std::vector<bool> listed(stack.layers.size());
  // A config that was cut down to fewer layers keeps the indices of the rest, and still loads.
  for (const Size index : config.sizes(key, kLargestSize)) {
    if (index < stack.depth()) listed[index] = true;
  }
  return listed;
}

// Throws Error unless the list under `key` has an entry for each layer.
void require_one_each(const HfConfig& config, std::string_view key, std::size_t entries,
                      const Stack& stack) {
  if (entries == stack.layers.size()) return;
  config.fail(key, fmt::format("it lists {}, but the model has {}", counted(entries, "layer"),
                               stack.depth()));
}

// Sets the masks from `layer_types`.
void read_layer_types(HfConfig& config, Stack& stack) {
  const Strings types = config.texts("layer_types");
  require_one_each(config, "layer_types", types.size(), stack);
  for (const std::string& type : types) {
    if (type != "full_attention" && type != "sliding_attention" && type != "chunked_attention") {
      config.fail(
          "layer_types",
          fmt::format("'{}' is none of full_attention, sliding_attention, chunked_attention",
                      last_lines(type, 1)));
    }
  }
  const auto slides = [&](Size i) { return types[i] == "sliding_attention"; };
  const auto is_chunked = [&](Size i) { return types[i] == "chunked_attention"; };
  stack.set(&Layer::mask, slides, [&] { return read_window(config, stack); });
  stack.set(&Layer::mask, is_chunked, [&] { return read_chunks(config); });
}

Mlp read_dense(const HfConfig& config, std::string_view key = "intermediate_size") {
  return {.width = config.size(key)};
}

Stack dense_layers(HfConfig& config) {
  return common_stack(config, common_attention(config), read_dense(config));
}

// Configs from before grouped queries have no key for them.
Stack llama_layers(HfConfig& config) {
  const Size heads = config.size("num_attention_heads");
  const Size kv_heads = config.size_or("num_key_value_heads", heads);
  return common_stack(config, grouped_attention(config, heads, kv_heads), read_dense(config));
}

Stack mixtral_layers(HfConfig& config) {
  return common_stack(config, common_attention(config),
                      read_experts(config, "num_local_experts", "intermediate_size"));
}

Stack llama4_layers(HfConfig& config) {
  Stack stack = common_stack(config, common_attention(config));
  const std::vector<bool> listed = listed_layers(config, "moe_layers", stack);
  const Size step = config.has("moe_layers") ? 0 : config.size("interleave_moe_layer_step");
  const auto is_moe = [&](Size i) { return step == 0 ? listed[i] : (i + 1) % step == 0; };
  stack.set(&Layer::mlp, is_moe,
            [&] { return read_experts(config, "num_local_experts", "intermediate_size", 1); });
  stack.set(&Layer::mlp, std::not_fn(is_moe),
            [&] { return read_dense(config, "intermediate_size_mlp"); });
  return stack;
}

// Gemma 3's files leave out whatever equals the default of its class.
Stack gemma3_layers(HfConfig& config) {
  const Size heads = config.size_or("num_attention_heads", 8);
  const Size kv_heads = config.size_or("num_key_value_heads", 4);
  const Size head_dim = config.size_or("head_dim", 256);
  const Layer layer{.attention = {heads, kv_heads, head_dim, head_dim}, .mlp = read_dense(config)};
  return {.hidden_size = config.size("hidden_size"),
          .vocab_size = config.size_or("vocab_size", 262208),
          .layers = repeat_layer(config, "num_hidden_layers", layer),
          .default_window = 4096};
}

Stack deepseek_layers(HfConfig& config) {
  const Size heads = config.size("num_attention_heads");
  const Latent latent{.query_rank = config.size_or_null("q_lora_rank", 0).value_or(0),
                      .kv_rank = config.size("kv_lora_rank"),
                      .rope_dim = config.size("qk_rope_head_dim", 0)};
  const Size key_dim = config.size("qk_nope_head_dim") + latent.rope_dim;
  Stack stack = common_stack(config, {heads, heads, key_dim, config.size("v_head_dim"), latent});
  const Size first = config.size_or_null("n_routed_experts")
                         ? config.size("first_k_dense_replace", 0)
                         : stack.depth();
  const Size step = config.size_or("moe_layer_freq", 1);
  const auto is_moe = [&](Size i) { return i >= first && i % step == 0; };
  stack.set(&Layer::mlp, is_moe, [&] {
    return read_experts(config, "n_routed_experts", "moe_intermediate_size",
                        config.size_or_null("n_shared_experts", 0).value_or(0));
  });
  stack.set(&Layer::mlp, std::not_fn(is_moe), [&] { return read_dense(config); });
  return stack;
}

Stack qwen3_moe_layers(HfConfig& config) {
  Stack stack = common_stack(config, common_attention(config));
  const std::vector<bool> dense = listed_layers(config, "mlp_only_layers", stack);
  const Size step = config.size("decoder_sparse_step");
  const auto is_moe = [&](Size i) { return !dense[i] && (i + 1) % step == 0; };
  // Transformers 5 saves the number of experts under another name.
  const char* experts = config.has("num_local_experts") ? "num_local_experts" : "num_experts";
  stack.set(&Layer::mlp, is_moe,
            [&] { return read_experts(config, experts, "moe_intermediate_size"); });
  stack.set(&Layer::mlp, std::not_fn(is_moe), [&] { return read_dense(config); });
  return stack;
}

Stack gpt2_layers(HfConfig& config) {
  const Size hidden = config.size("n_embd");
  const Size heads = config.size("n_head");
  if (hidden % heads != 0) config.fail("n_head", "it does not divide n_embd");
  const Layer layer{.attention = {heads, heads, hidden / heads, hidden / heads},
                    .mlp = {.width = config.size_or("n_inner", 4 * hidden), .gated = false}};
  return {hidden, config.size("vocab_size"), repeat_layer(config, "n_layer", layer)};
}

void causal_masks(HfConfig& /*config*/, Stack& /*stack*/) {}

template <typename Picked>
void slide(HfConfig& config, Stack& stack, Picked picked) {
  stack.set(&Layer::mask, picked, [&] { return read_window(config, stack); });
}

void mistral_masks(HfConfig& config, Stack& stack) {
  slide(config, stack, [](Size) { return true; });
}

void qwen_masks(HfConfig& config, Stack& stack) {
  if (!config.flag("use_sliding_window")) return;
  const Size first = config.size("max_window_layers", 0);
  slide(config, stack, [&](Size i) { return i >= first; });
}

void gemma2_masks(HfConfig& config, Stack& stack) {
  slide(config, stack, [](Size i) { return i % 2 == 0; });
}

void gemma3_masks(HfConfig& config, Stack& stack) {
  const Size pattern = config.size_or("sliding_window_pattern", 6);
  slide(config, stack, [&](Size i) { return (i + 1) % pattern != 0; });
}

// Despite its name, no_rope_layers has a 1 for each layer with rotary positions: the chunked ones.
void llama4_masks(HfConfig& config, Stack& stack) {
  const std::vector<Size> rotary = config.sizes("no_rope_layers", 1);
  if (!rotary.empty()) require_one_each(config, "no_rope_layers", rotary.size(), stack);
  const Size step = rotary.empty() ? config.size_or("no_rope_layer_interval", 4) : 0;
  const auto is_chunked = [&](Size i) { return step == 0 ? rotary[i] == 1 : (i + 1) % step != 0; };
  stack.set(&Layer::mask, is_chunked, [&] { return read_chunks(config); });
}

// How to read the configs of one `model_type`.
struct Family {
  std::string_view type;
  Stack (*read_layers)(HfConfig&);        ///< Everything but the masks, which it leaves causal.
  void (*read_masks)(HfConfig&, Stack&);  ///< Used unless the config has `layer_types`.
};

constexpr std::array kFamilies = {
    Family{"deepseek_v2", deepseek_layers, causal_masks},
    Family{"deepseek_v3", deepseek_layers, causal_masks},
    Family{"gemma2", dense_layers, gemma2_masks},
    Family{"gemma3", gemma3_layers, gemma3_masks},
    Family{"gemma3_text", gemma3_layers, gemma3_masks},
    Family{"gpt2", gpt2_layers, causal_masks},
    Family{"gpt_oss", mixtral_layers, read_layer_types},
    Family{"llama", llama_layers, causal_masks},
    Family{"llama4", llama4_layers, llama4_masks},
    Family{"llama4_text", llama4_layers, llama4_masks},
    Family{"mistral", dense_layers, mistral_masks},
    Family{"mixtral", mixtral_layers, mistral_masks},
    Family{"qwen2", dense_layers, qwen_masks},
    Family{"qwen3", dense_layers, qwen_masks},
    Family{"qwen3_moe", qwen3_moe_layers, qwen_masks},
};

rapidjson::Document parse_whole_object(std::string_view text) {
  if (trim(text).empty()) throw Error("it is empty");
  if (text.starts_with("version https://git-lfs")) {
    throw Error("it is a Git LFS pointer; fetch the file with: git lfs pull");
  }
  LeadingJson json = parse_leading_json(text);
  if (json.fault.empty() && !trim(text.substr(json.end)).empty()) json.fault = "More text follows.";
  if (!json.fault.empty()) {
    throw Error("line {} is no JSON, and the name does not end in .toml: {}",
                1 + std::ranges::count(text.substr(0, json.end), '\n'), json.fault);
  }
  if (!json.value.IsObject()) throw Error("it holds no JSON object");
  return std::move(json.value);
}

const Family& family_of(const HfConfig& config) {
  const std::string type = config.text("model_type");
  Strings known;
  for (const Family& family : kFamilies) {
    if (family.type == lower_case(trim(type))) return family;
    known.emplace_back(family.type);
  }
  config.fail("model_type",
              fmt::format("'{}' is unknown; describe the model in TOML. Known are: {}",
                          last_lines(type, 1), join(known, ", ")));
}

std::vector<LayerKind> kinds_of(const std::vector<Layer>& layers) {
  std::vector<LayerKind> kinds;
  std::map<Layer, std::size_t> places;
  for (const Layer& layer : layers) {
    const auto [place, is_new] = places.try_emplace(layer, kinds.size());
    if (is_new) kinds.push_back({0, layer});
    ++kinds[place->second].count;
  }
  return kinds;
}

}  // namespace

Model read_hf_model(std::string_view text) {
  const rapidjson::Document document = parse_whole_object(checked_json_text(text));
  const HfConfig top(document);
  const Family& family = family_of(top);
  HfConfig config = top.inner_or_self("text_config");
  for (const char* key : {"use_bidirectional_attention", "add_cross_attention"}) {
    if (config.flag(key)) config.fail(key, "this is not counted; describe the model in TOML");
  }

  Stack stack = family.read_layers(config);
  (config.has("layer_types") ? read_layer_types : family.read_masks)(config, stack);

  Model model{.family = std::string(family.type),
              .hidden_size = stack.hidden_size,
              .vocab_size = stack.vocab_size,
              .layers = kinds_of(stack.layers),
              .defaults = config.defaults()};
  if (top.has("vision_config")) model.left_out.emplace_back("the vision tower");
  if (config.has("num_nextn_predict_layers") && config.size("num_nextn_predict_layers", 0) > 0) {
    model.left_out.emplace_back("multi-token prediction");
  }
  return model;
}

}  // namespace flopgate
