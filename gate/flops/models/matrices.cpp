#include "flops/models/matrices.hpp"

#include <fmt/format.h>

#include <array>

namespace flopgate {
namespace {

using Shapes = std::vector<std::pair<Integer, Integer>>;

std::string grouped(Size size) {
  return Count(size).grouped();
}

void add_shapes(Matrices& all, std::string_view name, const std::string& kind, const Shapes& shapes,
                Size stored = 1, Size active = 1) {
  for (const auto& [inputs, outputs] : shapes) {
    if (inputs == 0 || outputs == 0 || stored + active == 0) continue;
    all.push_back({name, kind, inputs, outputs, stored, active});
  }
}

// One matrix, or two through a narrow middle.
Shapes through(const Integer& inputs, Size rank, const Integer& outputs) {
  return rank == 0 ? Shapes{{inputs, outputs}} : Shapes{{inputs, rank}, {rank, outputs}};
}

Shapes key_value_shapes(const Attention& attention, const Integer& hidden) {
  const Integer heads = attention.kv_heads;
  if (attention.values == Attention::kShared) return {};
  if (attention.latent) {
    const auto [rank, rope] = *attention.latent;
    return {{hidden, rank + rope},
            {rank, heads * (attention.key_dim - rope + attention.value_dim)}};
  }
  const Size value_dim = attention.values == Attention::kOwn ? attention.value_dim : 0;
  return {{hidden, heads * attention.key_dim}, {hidden, heads * value_dim}};
}

std::string describe_heads(const Attention& attention) {
  const bool differ = attention.key_dim != attention.value_dim;
  const std::string shape =
      fmt::format("{} of {}{}", counted(attention.heads, "head"), attention.key_dim,
                  differ ? fmt::format("/{}", attention.value_dim) : "");
  if (attention.values == Attention::kShared) return shape + ", shared KV";
  if (attention.latent) return shape + ", latent " + grouped(attention.latent->kv_rank);
  return fmt::format("{}, {} {}", shape, attention.kv_heads,
                     attention.values == Attention::kOwn ? "KV" : "K as V");
}

void add_indexer(Matrices& all, const Layer& layer, const Integer& hidden) {
  const Attention& attention = layer.attention;
  const Integer heads = attention.index_heads;
  const Integer dim = attention.index_dim;
  // A compressor gives a gate beside each key, for two blocks that overlap.
  const Integer keys = attention.compressed ? 4 * dim : dim;
  add_shapes(all, "indexer",
             fmt::format("{} of {}", counted(attention.index_heads, "head"), dim.str()),
             {{attention.query_rank > 0 ? attention.query_rank : hidden, heads * dim},
              {hidden, keys},
              {hidden, layer.mask.kind == Mask::kTopBlocks ? 0 : heads}});
}

void add_attention(Matrices& all, const Layer& layer, const Integer& hidden, const Integer& inner) {
  const Attention& attention = layer.attention;
  const Integer heads = attention.heads;
  Shapes shapes = through(hidden, attention.query_rank, heads * attention.key_dim);
  append(shapes, key_value_shapes(attention, hidden));
  const Integer values = heads * attention.value_dim;
  const Integer ranks = Integer(attention.output_groups) * attention.output_rank;
  append(shapes, ranks == 0 ? Shapes{{values, inner}}
                            : Shapes{{values / attention.output_groups, ranks}, {ranks, inner}});
  add_shapes(all, "projections", describe_heads(attention), shapes);
  add_shapes(all, "attention gate", "width " + grouped(attention.gate_width),
             {{hidden, attention.gate_width}});
  if (attention.compressed) {
    add_shapes(all, "compressor", fmt::format("by {}", attention.compressed->block),
               {{hidden, attention.key_dim * (attention.index_heads > 0 ? 4 : 2)}});
  }
  if (attention.index_heads > 0) add_indexer(all, layer, hidden);
}

Shapes recurrent_shapes(const Recurrent& mixer, const Integer& hidden) {
  const Integer keys = Integer(mixer.key_heads) * mixer.key_dim;
  const Integer values = Integer(mixer.heads) * mixer.value_dim;
  Shapes shapes = {{values, hidden}, {hidden, channels_of(mixer)}};
  switch (mixer.kind) {
    case Recurrent::kDeltaNet:
      shapes.emplace_back(hidden, values + 2 * mixer.heads);
      break;
    case Recurrent::kMamba2:
      shapes.emplace_back(hidden, values + mixer.heads);
      break;
    case Recurrent::kLightning:
      shapes.emplace_back(hidden, values);
      break;
    case Recurrent::kConvolution:
      shapes.emplace_back(hidden, 2 * values);
      break;
    case Recurrent::kKda:
      shapes.emplace_back(hidden, mixer.heads);
      append(shapes, through(hidden, mixer.key_dim, keys));
      append(shapes, through(hidden, mixer.rank, values));
      break;
    case Recurrent::kMamba:
      append(shapes, {{hidden, values}, {values, 2 * mixer.key_dim}});
      append(shapes, through(values, mixer.rank, values));
      break;
    case Recurrent::kNone:
      break;
  }
  return shapes;
}

void add_mlp(Matrices& all, const Mlp& mlp, const Integer& hidden) {
  const auto kind = [&](Size width) {
    return fmt::format("{}width {}", mlp.gated ? "gated, " : "", grouped(width));
  };
  const auto shapes = [&](const Integer& size, const Integer& width) {
    return Shapes{{size, width * (mlp.gated ? 2 : 1)}, {width, size}};
  };
  if (mlp.experts == 0) {
    add_shapes(all, "MLP", kind(mlp.width), shapes(hidden, mlp.width));
    return;
  }
  add_shapes(all, "router", counted(mlp.experts, "expert"), {{hidden, mlp.experts}});
  add_shapes(all, "to and from experts", "latent " + grouped(mlp.latent),
             {{hidden, mlp.latent}, {mlp.latent, hidden}});
  add_shapes(
      all, "routed experts", fmt::format("{} active, {}", mlp.active_experts, kind(mlp.width)),
      shapes(mlp.latent > 0 ? mlp.latent : hidden, mlp.width), mlp.experts, mlp.active_experts);
  Shapes shared = shapes(hidden, Integer(mlp.shared_width) * mlp.shared_experts);
  if (mlp.has_shared_gate) shared.emplace_back(hidden, 1);
  add_shapes(all, "shared experts",
             fmt::format("{}, {}", mlp.shared_experts, kind(mlp.shared_width)), shared);
}

}  // namespace

std::string describe(const Recurrent& mixer) {
  constexpr std::array kNames = {"", "delta net", "KDA", "lightning", "Mamba-2", "Mamba"};
  if (mixer.kind == Recurrent::kConvolution) return "gated convolution";
  return fmt::format("{}, {} of {} x {}", kNames.at(mixer.kind), counted(mixer.heads, "head"),
                     mixer.key_dim, mixer.value_dim);
}

Integer channels_of(const Recurrent& mixer) {
  const bool has_keys = mixer.kind != Recurrent::kMamba && mixer.kind != Recurrent::kConvolution;
  return Integer(mixer.heads) * mixer.value_dim +
         (has_keys ? 2 * Integer(mixer.key_heads) * mixer.key_dim : 0);
}

Matrices matrices_of(const Layer& layer, const Model& model) {
  const Integer hidden = model.hidden_size;
  const Integer inner = layer.inner_size > 0 ? layer.inner_size : hidden;
  Matrices all;
  if (layer.attention.heads > 0) add_attention(all, layer, hidden, inner);
  if (const Recurrent& mixer = layer.recurrent; mixer.kind != Recurrent::kNone) {
    add_shapes(all, "projections", describe(mixer), recurrent_shapes(mixer, hidden));
    add_shapes(all, "convolution", fmt::format("kernel of {}", mixer.conv_kernel),
               {{mixer.conv_kernel, channels_of(mixer)}});
  }
  add_mlp(all, layer.mlp, inner);
  add_shapes(all, "widening", "from " + grouped(layer.inner_size), {{layer.inner_size, hidden}});
  add_shapes(all, "per-layer embedding", "size " + grouped(layer.embedding_size),
             {{hidden, 2 * layer.embedding_size}, {layer.embedding_size, hidden}});
  if (const Integer streams = model.streams; streams > 1) {
    add_shapes(all, "residual streams", streams.str(),
               {{streams * hidden, 2 * (streams + 2) * streams}});
  }
  if (layer.is_idle) {
    for (Matrix& matrix : all) matrix.active = 0;
  }
  return all;
}

Matrices outer_matrices(const Model& model) {
  Matrices all;
  const Integer hidden = model.hidden_size;
  if (model.streams > 1) {
    add_shapes(all, "residual streams", "merged", {{model.streams * hidden, model.streams}});
  }
  if (model.embedding_size != hidden) {
    // Without a transform in the head, a second matrix leads back to the embedding's size.
    const bool leads_back = !model.head.has_transform;
    add_shapes(all, "embedding projection", "size " + grouped(model.embedding_size),
               {{model.embedding_size, hidden}, {hidden, leads_back ? model.embedding_size : 0}});
  }
  return all;
}

Matrices head_matrices(const Model& model) {
  const OutputHead& head = model.head;
  const bool is_vocabulary = head.outputs == model.vocab_size;
  const Size width =
      is_vocabulary || !head.has_transform ? model.embedding_size : model.hidden_size;
  Matrices all;
  if (head.has_transform) add_shapes(all, "head", "dense", {{model.hidden_size, width}});
  add_shapes(
      all, "logits",
      is_vocabulary ? "vocabulary of " + grouped(head.outputs) : counted(head.outputs, "label"),
      {{width, head.outputs}}, is_vocabulary && head.is_tied ? 0 : 1);
  return all;
}

}  // namespace flopgate
