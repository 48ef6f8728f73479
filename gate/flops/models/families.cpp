// The Hugging Face families. A new one is a row of the table at the end, with a function for its
// layers or its masks if none here fits.
#include "flops/models/families.hpp"

#include <array>
#include <functional>

namespace flopgate {
namespace {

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

}  // namespace

std::span<const Family> families() {
  return kFamilies;
}

}  // namespace flopgate
