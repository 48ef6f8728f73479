#include "flops/models/memory.hpp"

#include "flops/models/matrices.hpp"
#include "flops/models/pairs.hpp"

namespace flopgate {
namespace {

// The parameters of the layers that so many tokens meet between them; all of them without a number.
Integer layer_parameters(const Model& model, const std::optional<Integer>& tokens) {
  const auto met = [&](Size stored, Size active) {
    return tokens ? std::min<Integer>(stored, *tokens * active) : Integer(stored);
  };
  Integer sum = model.other_parameters;
  for (const Matrix& matrix : outer_matrices(model)) sum += matrix.size();
  for (const auto& [count, layer] : model.layers) {
    if (tokens && layer.is_idle) continue;
    Integer one = layer.other_parameters +
                  layer.mlp.expert_parameters * met(layer.mlp.experts, layer.mlp.active_experts);
    for (const Matrix& matrix : matrices_of(layer, model)) {
      one += matrix.size() * met(matrix.stored, matrix.active);
    }
    sum += count * one;
  }
  return sum;
}

Integer tables_and_head(const Model& model) {
  Integer sum = Integer(model.vocab_size) * model.embedding_size + model.lookup_parameters;
  for (const Matrix& matrix : head_matrices(model)) sum += matrix.size() * matrix.stored;
  return sum;
}

Integer numbers_for_a_key(const Attention& attention) {
  if (attention.latent) return attention.latent->kv_rank + attention.latent->rope_dim;
  const Size value_dim = attention.values == Attention::kKeys ? 0 : attention.value_dim;
  return Integer(attention.kv_heads) * (attention.key_dim + value_dim);
}

Integer keys_kept(const Mask& mask, const Integer& length) {
  if (mask.kind == Mask::kNone || mask.kind == Mask::kBand) return 0;
  if (mask.kind == Mask::kCompressed) return length / mask.block;
  const bool forgets = mask.kind == Mask::kWindow || mask.kind == Mask::kChunked;
  return forgets ? std::min<Integer>(mask.keys, length) : length;
}

Integer keys_read(const Mask& mask, const Integer& length, const Integer& new_tokens) {
  if (mask.kind == Mask::kWindow || mask.kind == Mask::kChunked) {
    // What the first new token sees, and the other new ones.
    return exact_pairs(mask, 1, length - new_tokens + 1) + new_tokens - 1;
  }
  return std::min(exact_pairs(mask, new_tokens, length), keys_kept(mask, length));
}

// The numbers that a layer keeps for one document, or with `new_tokens` those that it reads.
Integer cached_numbers(const Layer& layer, const Integer& length,
                       const std::optional<Integer>& new_tokens) {
  const Attention& attention = layer.attention;
  if (!new_tokens && attention.values == Attention::kShared) return 0;
  const auto keys = [&](const Mask& mask) {
    return new_tokens ? keys_read(mask, length, *new_tokens) : keys_kept(mask, length);
  };
  const Integer entries =
      keys(layer.mask) + (attention.compressed ? keys(*attention.compressed) : 0);
  return entries * numbers_for_a_key(attention) +
         attention.index_dim * keys_kept(attention.compressed.value_or(Mask()), length);
}

Integer cache_bits(const Model& model, const Workload& workload,
                   const std::optional<Integer>& new_tokens) {
  const Size bits = workload.cache_bits.value_or(model.bits);
  // Servers that quantise keys and values leave the states as they are.
  const Size state_bits = model.state_bits > 0 ? model.state_bits : model.bits;
  const std::vector<Integer> lengths = lengths_of(workload);
  Integer sum = 0;
  for (const auto& [count, layer] : model.layers) {
    if (layer.is_idle) continue;
    const Recurrent& mixer = layer.recurrent;
    const Integer state =
        Integer(mixer.heads) * mixer.key_dim * mixer.value_dim * state_bits +
        channels_of(mixer) * std::max<Size>(mixer.conv_kernel - 1, 0) * model.bits;
    for (const Integer& length : lengths) {
      sum += count * (cached_numbers(layer, length, new_tokens) * bits + state);
    }
  }
  return sum * integer_of(workload.batch);
}

Integer bytes_for(const Integer& bits) {
  return (bits + 7) / 8;
}

}  // namespace

Integer parameters_of(const Model& model) {
  return layer_parameters(model, std::nullopt) + tables_and_head(model);
}

Integer active_parameters_of(const Model& model) {
  return layer_parameters(model, Integer(1)) + tables_and_head(model);
}

Integer cache_bytes_of(const Model& model, const Workload& workload) {
  return bytes_for(cache_bits(model, workload, std::nullopt));
}

Integer decode_bytes_of(const Model& model, const Workload& workload) {
  const Integer new_tokens = integer_of(workload.new_tokens);
  const Integer tokens = integer_of(workload.batch) * new_tokens * lengths_of(workload).size();
  Integer weights = layer_parameters(model, tokens);
  for (const Matrix& matrix : head_matrices(model)) weights += matrix.size();
  return bytes_for(weights * workload.weight_bits.value_or(model.bits) +
                   cache_bits(model, workload, new_tokens));
}

}  // namespace flopgate
