#include <fmt/format.h>

#include "flops/models/families.hpp"
#include "flops/models/model_file.hpp"

namespace flopgate {
namespace {

Mask read_local_mask(const HfConfig& config, std::string_view key, Mask::Kind kind) {
  const std::optional<Size> keys = config.size_or_null(key);
  return keys ? Mask{kind, *keys} : Mask{};
}

}  // namespace

std::vector<Layer> repeat_layer(const HfConfig& config, std::string_view key, const Layer& layer) {
  constexpr Size kMostLayers = 10'000;
  const Size count = config.size(key);
  if (count > kMostLayers) {
    config.fail(key, fmt::format("past the limit of {}; describe the model in TOML", kMostLayers));
  }
  return std::vector<Layer>(count, layer);
}

Stack common_stack(const HfConfig& config, const Attention& attention, const Mlp& mlp) {
  return {config.size("hidden_size"), config.size("vocab_size"),
          repeat_layer(config, "num_hidden_layers", {.attention = attention, .mlp = mlp})};
}

Attention grouped_attention(HfConfig& config, Size heads, Size kv_heads) {
  const Size hidden = config.size("hidden_size");
  if (!config.has("head_dim") && hidden % heads != 0) {
    config.fail("head_dim", "this key is missing, and the heads do not divide hidden_size");
  }
  if (kv_heads > heads) config.fail("num_key_value_heads", "it is more than the number of heads");
  const Size head_dim = config.size_or("head_dim", hidden / heads);
  return {heads, kv_heads, head_dim, head_dim};
}

Attention common_attention(HfConfig& config) {
  const Size heads = config.size("num_attention_heads");
  return grouped_attention(config, heads, config.size("num_key_value_heads"));
}

Mlp read_experts(const HfConfig& config, std::string_view count_key, std::string_view width_key,
                 Size shared) {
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

Mask read_window(HfConfig& config, const Stack& stack) {
  if (stack.default_window) {
    return {Mask::kWindow, config.size_or("sliding_window", *stack.default_window)};
  }
  return read_local_mask(config, "sliding_window", Mask::kWindow);
}

Mask read_chunks(const HfConfig& config) {
  return read_local_mask(config, "attention_chunk_size", Mask::kChunked);
}

std::vector<bool> listed_layers(const HfConfig& config, std::string_view key, const Stack& stack) {
  std::vector<bool> listed(stack.layers.size());
  // A config that was cut down to fewer layers keeps the indices of the rest, and still loads.
  for (const Size index : config.sizes(key, kLargestSize)) {
    if (index < stack.depth()) listed[index] = true;
  }
  return listed;
}

void require_one_each(const HfConfig& config, std::string_view key, std::size_t entries,
                      const Stack& stack) {
  if (entries == stack.layers.size()) return;
  config.fail(key, fmt::format("it lists {}, but the model has {}", counted(entries, "layer"),
                               stack.depth()));
}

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

}  // namespace flopgate
