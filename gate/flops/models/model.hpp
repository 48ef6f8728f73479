// A model, as far as its matrix products and its memory go.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>

#include "text/strings.hpp"

namespace flopgate {

/// One dimension of a model.
using Size = std::int64_t;

struct Mask {
  enum Kind {
    kCausal,
    kWindow,
    kChunked,
    kNone,
    kBand,        ///< A window in both directions.
    kTop,         ///< The earlier keys that an indexer picks.
    kTopBlocks,   ///< The blocks of keys that an indexer picks, the query's own among them.
    kCompressed,  ///< One entry for each finished block of keys.
  };

  Kind kind = kCausal;
  Size keys = 0;   ///< The most that a query sees in one direction, its own included; 0 for all.
  Size block = 0;  ///< Keys in a block.

  auto operator<=>(const Mask&) const = default;
};

/// Keys and values made through a narrow matrix, as in DeepSeek.
struct Latent {
  Size kv_rank = 0;
  Size rope_dim = 0;  ///< The part of a key that all heads share.

  auto operator<=>(const Latent&) const = default;
};

struct Attention {
  /// Values have their own matrix, come from that of the keys, or are the keys; or an earlier layer
  /// gives both.
  enum Values { kOwn, kFromKeys, kKeys, kShared };

  Size heads = 0;  ///< Zero in a layer without attention.
  Size kv_heads = 0;
  Size key_dim = 0;
  Size value_dim = 0;
  std::optional<Latent> latent;
  Values values = kOwn;
  Size query_rank = 0;   ///< Zero if queries are projected directly.
  Size output_rank = 0;  ///< Of each group of heads; zero if they are projected directly.
  Size output_groups = 1;
  Size gate_width = 0;
  Size index_heads = 0;
  Size index_dim = 0;
  std::optional<Mask> compressed;  ///< What a query sees beside its layer's mask.

  auto operator<=>(const Attention&) const = default;
};

/// A mixer that keeps a state of key_dim x value_dim for each head, in place of keys and values.
struct Recurrent {
  enum Kind { kNone, kDeltaNet, kKda, kLightning, kMamba2, kMamba, kConvolution };

  Kind kind = kNone;
  Size heads = 0;
  Size key_heads = 0;
  Size key_dim = 0;
  Size value_dim = 0;
  Size conv_kernel = 0;
  Size rank = 0;  ///< Of KDA's output gate or Mamba's time step; zero for a full matrix.

  auto operator<=>(const Recurrent&) const = default;
};

/// One MLP or, with experts, a mixture of them.
struct Mlp {
  Size width = 0;  ///< Of the MLP, or of one routed expert.
  bool gated = true;
  Size experts = 0;
  Size active_experts = 0;
  Size shared_experts = 0;
  Size shared_width = 0;
  bool has_shared_gate = false;
  Size latent = 0;             ///< The size that routed experts work at, if it is their own.
  Size expert_parameters = 0;  ///< The biases of one routed expert.

  auto operator<=>(const Mlp&) const = default;
};

struct Layer {
  Attention attention;
  Mask mask;
  Mlp mlp;
  Recurrent recurrent;
  Size inner_size = 0;        ///< Of attention's output and the MLP, if it is not the hidden size.
  Size embedding_size = 0;    ///< Of an embedding that this layer alone takes in.
  Size other_parameters = 0;  ///< Norms, biases and whatever else is in no product.
  bool is_idle = false;       ///< Stored, but skipped for text.

  auto operator<=>(const Layer&) const = default;
};

/// Layers that are alike. Their places in the model change no count.
struct LayerKind {
  Size count = 0;
  Layer layer;
};

/// What follows the last layer.
struct OutputHead {
  Size outputs = 0;
  bool is_tied = false;
  bool has_transform = false;  ///< A matrix before the one that gives the outputs.
  bool is_pooled = false;      ///< It runs on one token of each sequence.
};

struct VisionTower {
  Size width = 0;
  Size layers = 0;
  Size mlp_width = 0;
  Size patch_size = 0;  ///< Numbers in a patch.
  Size merged = 1;      ///< Patches that make a token.
  Size mergers = 0;
};

struct Model {
  std::string family;  ///< The `model_type`; empty for a description in TOML.
  Size hidden_size = 0;
  Size vocab_size = 0;
  Size embedding_size = 0;
  OutputHead head;
  Size streams = 1;            ///< Residual streams.
  Size lookup_parameters = 0;  ///< Of tables other than the tokens' embedding.
  Size other_parameters = 0;   ///< Norms and biases outside the layers.
  Size bits = 16;              ///< Of a weight or a cached number.
  Size state_bits = 0;         ///< Of a recurrent state, if they are not the cache's.
  std::vector<LayerKind> layers;
  std::vector<LayerKind> prediction;  ///< What predicts one more token.
  std::optional<VisionTower> vision;
  bool has_uncounted_vision = false;
  bool has_uncounted_prediction = false;
  bool is_quantised = false;
  Strings defaults;  ///< "key = value" for each size that the file leaves to its format.
};

/// "causal", or "window of 4,096".
std::string describe(const Mask& mask);

}  // namespace flopgate
