// A transformer, as far as its matrix products go.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>

#include "text/strings.hpp"

namespace flopgate {

/// One dimension of a model.
using Size = std::int64_t;

struct Mask {
  enum Kind { kCausal, kWindow, kChunked, kNone };

  Kind kind = kCausal;
  Size keys = 0;  ///< Of a window, the query's own included, or of a chunk.

  auto operator<=>(const Mask&) const = default;
};

/// Queries, keys and values made through narrow matrices, as in DeepSeek.
struct Latent {
  Size query_rank = 0;  ///< Zero if queries are projected directly.
  Size kv_rank = 0;
  Size rope_dim = 0;  ///< The part of a key that all heads share.

  auto operator<=>(const Latent&) const = default;
};

struct Attention {
  Size heads = 0;
  Size kv_heads = 0;
  Size key_dim = 0;
  Size value_dim = 0;
  std::optional<Latent> latent;

  auto operator<=>(const Attention&) const = default;
};

/// One MLP or, with experts, a mixture of them.
struct Mlp {
  Size width = 0;  ///< Of the MLP, or of one routed expert.
  bool gated = true;
  Size experts = 0;
  Size active_experts = 0;
  Size shared_experts = 0;
  Size shared_width = 0;

  auto operator<=>(const Mlp&) const = default;
};

struct Layer {
  Attention attention;
  Mask mask;
  Mlp mlp;

  auto operator<=>(const Layer&) const = default;
};

/// Layers that are alike. Their places in the model change no count.
struct LayerKind {
  Size count = 0;
  Layer layer;
};

struct Model {
  std::string family;  ///< The `model_type`; empty for a description in TOML.
  Size hidden_size = 0;
  Size vocab_size = 0;
  std::vector<LayerKind> layers;
  Strings left_out;  ///< Parts that the file names and no count holds.
  Strings defaults;  ///< "key = value" for each size that the file leaves to its format.
};

/// "causal", or "window of 4,096".
std::string describe(const Mask& mask);

}  // namespace flopgate
