// What the readers of the families share.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "flops/models/hf_config.hpp"
#include "flops/models/model.hpp"

namespace flopgate {

/// A model layer by layer, as a config.json describes it.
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

/// As many copies of `layer` as `key` says.
std::vector<Layer> repeat_layer(const HfConfig& config, std::string_view key, const Layer& layer);

/// Layers with this attention and MLP, by the keys that most families share.
Stack common_stack(const HfConfig& config, const Attention& attention, const Mlp& mlp = {});

/// Heads of one size for keys and values: `head_dim`, or else their share of the hidden size.
Attention grouped_attention(HfConfig& config, Size heads, Size kv_heads);

/// The same, with both numbers of heads from their usual keys.
Attention common_attention(HfConfig& config);

/// A gated mixture, with `shared` more experts of the same width that every token passes.
Mlp read_experts(const HfConfig& config, std::string_view count_key, std::string_view width_key,
                 Size shared = 0);

/// The window or the chunks that the config names; plain causal if their size is null.
Mask read_window(HfConfig& config, const Stack& stack);
Mask read_chunks(const HfConfig& config);

/// For each layer, whether the list of indices under `key` names it.
std::vector<bool> listed_layers(const HfConfig& config, std::string_view key, const Stack& stack);

/// Throws Error unless the list under `key` has an entry for each layer.
void require_one_each(const HfConfig& config, std::string_view key, std::size_t entries,
                      const Stack& stack);

/// Sets the masks from `layer_types`.
void read_layer_types(HfConfig& config, Stack& stack);

/// How to read the configs of one `model_type`.
struct Family {
  std::string_view type;
  Stack (*read_layers)(HfConfig&);        ///< Everything but the masks, which it leaves causal.
  void (*read_masks)(HfConfig&, Stack&);  ///< Used unless the config has `layer_types`.
};

std::span<const Family> families();

}  // namespace flopgate
