#include "flops/models/model_flops.hpp"

#include <charconv>
#include <cmath>
#include <map>

#include "flops/masks.hpp"
#include "flops/models/products.hpp"
#include "text/error.hpp"

namespace flopgate {
namespace {

Integer exact_pairs(const Mask& mask, const Integer& queries, const Integer& keys) {
  if (mask.kind == Mask::kWindow) return window_pairs(queries, keys, mask.keys);
  if (mask.kind == Mask::kChunked) return chunked_pairs(queries, keys, mask.keys);
  return mask.kind == Mask::kCausal ? causal_pairs(queries, keys) : queries * keys;
}

// An area holds half of each cell on the diagonal. A row with a full window gets that half back
// at the window's far edge.
Integer rows_short_of_half_a_cell(const Mask& mask, const Integer& queries, const Integer& keys) {
  if (mask.kind == Mask::kNone) return 0;
  if (mask.kind != Mask::kWindow) return queries;
  return std::clamp<Integer>(mask.keys - (keys - queries), 0, queries);
}

Integer document_half_pairs(const Mask& mask, const Integer& queries, const Integer& keys,
                            Convention pairs) {
  const Integer exact = 2 * exact_pairs(mask, queries, keys);
  return pairs == Convention::kArea ? exact - rows_short_of_half_a_cell(mask, queries, keys)
                                    : exact;
}

// The parameters of one layer that each token meets in one kind of product.
struct Matrices {
  std::string_view name;
  std::string kind;
  Integer weights;
};

std::string grouped(Size size) {
  return Count(size).grouped();
}

Matrices projections(const Attention& attention, const Integer& hidden) {
  const Integer heads = attention.heads;
  const Integer key_dim = attention.key_dim;
  const Integer value_dim = attention.value_dim;
  const Integer output = heads * value_dim * hidden;
  const std::string shape =
      fmt::format("{} of {}{}", counted(attention.heads, "head"), attention.key_dim,
                  key_dim == value_dim ? "" : "/" + value_dim.str());
  if (!attention.latent) {
    return {"projections", fmt::format("{}, {} KV", shape, attention.kv_heads),
            hidden * (heads * key_dim + attention.kv_heads * (key_dim + value_dim)) + output};
  }
  const Latent& latent = *attention.latent;
  const Integer queries = latent.query_rank == 0 ? hidden * heads * key_dim
                                                 : (hidden + heads * key_dim) * latent.query_rank;
  const Integer down = hidden * latent.kv_rank + hidden * latent.rope_dim;
  const Integer up = latent.kv_rank * heads * (key_dim - latent.rope_dim + value_dim);
  return {"projections", fmt::format("{}, latent {}", shape, grouped(latent.kv_rank)),
          queries + down + up + output};
}

std::vector<Matrices> matrices_of(const Layer& layer, const Integer& hidden) {
  const Mlp& mlp = layer.mlp;
  const auto shape = [&](Size width) {
    return fmt::format("{}width {}", mlp.gated ? "gated, " : "", grouped(width));
  };
  const Integer per_width = hidden * (mlp.gated ? 3 : 2);
  if (mlp.experts == 0) {
    return {projections(layer.attention, hidden), {"MLP", shape(mlp.width), per_width * mlp.width}};
  }
  return {projections(layer.attention, hidden),
          {"router", counted(mlp.experts, "expert"), hidden * mlp.experts},
          {"routed experts", fmt::format("{} active, {}", mlp.active_experts, shape(mlp.width)),
           per_width * mlp.width * mlp.active_experts},
          {"shared experts", fmt::format("{}, {}", mlp.shared_experts, shape(mlp.shared_width)),
           per_width * mlp.shared_width * mlp.shared_experts}};
}

// Kinds of layer that differ in their masks still share their MLP's row, and the other way round.
std::vector<FlopsPart> parts_of(const std::vector<Product>& products) {
  std::vector<FlopsPart> parts;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> places;
  for (const Product& product : products) {
    const auto [place, is_new] = places.try_emplace({product.name, product.kind}, parts.size());
    if (is_new) parts.push_back({product.component, std::string(product.name), product.kind});
    FlopsPart& part = parts[place->second];
    part.layers += product.layers;
    part.flops = count_of(integer_of(part.flops) + product.flops);
  }
  std::ranges::stable_sort(parts, {}, &FlopsPart::component);
  return parts;
}

Strings left_out_of(const Model& model, const Workload& workload) {
  Strings left_out = model.left_out;
  const auto is_latent = [](const LayerKind& kind) {
    return kind.layer.attention.latent.has_value();
  };
  if (workload.pass == Pass::kDecode && std::ranges::any_of(model.layers, is_latent)) {
    left_out.emplace_back("expanding the cached latents again, or absorbing their matrices");
  }
  if (workload.pass == Pass::kTraining) left_out.emplace_back("recomputation and the optimiser");
  left_out.emplace_back("the embedding lookup, norms, activations, softmax and biases");
  return left_out;
}

}  // namespace

std::string describe(const Mask& mask) {
  if (mask.kind == Mask::kWindow) return "window of " + Count(mask.keys).grouped();
  if (mask.kind == Mask::kChunked) return "chunks of " + Count(mask.keys).grouped();
  return mask.kind == Mask::kCausal ? "causal" : "no mask";
}

Integer queries_of(const Workload& workload) {
  return integer_of(workload.pass == Pass::kDecode ? workload.new_tokens : workload.seq);
}

Integer half_pairs(const Mask& mask, const Workload& workload) {
  const Integer queries = queries_of(workload);
  const Integer keys = integer_of(workload.seq);
  if (workload.pairs == Convention::kDense) return 2 * queries * keys;
  if (workload.documents.empty()) return document_half_pairs(mask, queries, keys, workload.pairs);
  Integer sum = 0;
  for (const Count& document : workload.documents) {
    const Integer length = integer_of(document);
    sum += document_half_pairs(mask, length, length, workload.pairs);
  }
  return sum;
}

std::vector<Product> products_of(const Model& model, const Workload& workload,
                                 HalfPairs count_halves) {
  // The backward pass has two products for each one of the forward pass.
  const Integer runs = integer_of(workload.batch) * (workload.pass == Pass::kTraining ? 3 : 1);
  const Integer per_weight = 2 * runs * queries_of(workload);

  std::vector<Product> products;
  std::map<Mask, Integer> halves;
  for (const auto& [count, layer] : model.layers) {
    const auto [known, is_new] = halves.try_emplace(layer.mask);
    if (is_new) known->second = count_halves(layer.mask, workload);
    const Attention& attention = layer.attention;
    const Integer per_half = attention.heads * (Integer(attention.key_dim) + attention.value_dim);
    products.push_back({Component::kAttention, "scores and values", describe(layer.mask), count,
                        runs * count * per_half * known->second});
    for (const Matrices& matrices : matrices_of(layer, model.hidden_size)) {
      products.push_back({Component::kWeights, matrices.name, matrices.kind, count,
                          per_weight * count * matrices.weights});
    }
  }
  products.push_back({Component::kWeights, "logits", "vocabulary of " + grouped(model.vocab_size),
                      0, per_weight * model.hidden_size * model.vocab_size});
  std::erase_if(products, [](const Product& product) { return product.flops == 0; });
  return products;
}

Integer sum_of(const std::vector<Product>& products, Component component) {
  Integer sum = 0;
  for (const Product& product : products) {
    if (component == Component::kTotal || component == product.component) sum += product.flops;
  }
  return sum;
}

std::string_view name_of(Component component) {
  if (component == Component::kTotal) return "total";
  return component == Component::kAttention ? "attention" : "weights";
}

const Count& ModelFlops::of(Component component) const {
  if (component == Component::kTotal) return total;
  return component == Component::kAttention ? attention : weights;
}

ModelFlops count_flops(const Model& model, const Workload& workload) {
  const std::vector<Product> products = products_of(model, workload);
  return {.tokens = count_of(integer_of(workload.batch) * queries_of(workload)),
          .attention = count_of(sum_of(products, Component::kAttention)),
          .weights = count_of(sum_of(products, Component::kWeights)),
          .total = count_of(sum_of(products, Component::kTotal)),
          .parts = parts_of(products),
          .left_out = left_out_of(model, workload)};
}

double parse_flop_rate(std::string_view text) {
  const std::string lower = lower_case(trim(text));
  double rate = 0;
  const char* end = std::from_chars(lower.data(), lower.data() + lower.size(), rate).ptr;
  std::string_view unit = trim(end);

  constexpr std::string_view kPrefixes = "kmgtpe";
  if (const std::size_t place = kPrefixes.find(unit.empty() ? ' ' : unit[0]);
      place != std::string_view::npos) {
    rate *= std::pow(1000.0, static_cast<double>(place + 1));
    unit.remove_prefix(1);
  }
  const bool known =
      unit.empty() || unit == "f" || unit == "flops" || unit == "flop/s" || unit == "flops/s";
  constexpr double kSlowestDevice = 1e6;
  if (!known || !std::isfinite(rate) || rate < kSlowestDevice) {
    throw Error("\"{}\" is not a device's peak, such as \"989 TFLOP/s\" or 989e12", text);
  }
  return rate;
}

}  // namespace flopgate
