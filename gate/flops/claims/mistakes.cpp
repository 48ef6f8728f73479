#include "flops/claims/mistakes.hpp"

#include <fmt/format.h>

#include <map>

namespace flopgate {
namespace {

// All that a count follows from.
struct Calculation {
  Model model;
  Workload workload;
  HalfPairs count_halves = half_pairs;
  Rational attention_factor = 1;
  Rational weights_factor = 1;
  std::map<std::string_view, Rational> part_factors;

  Rational result(Component component) const {
    Rational sum = 0;
    for (const Product& product : products_of(model, workload, count_halves)) {
      if (component != Component::kTotal && component != product.component) continue;
      const auto own = part_factors.find(product.name);
      sum += (own == part_factors.end() ? 1 : own->second) * product.flops *
             (product.component == Component::kAttention ? attention_factor : weights_factor);
    }
    return sum;
  }
};

struct Mistake {
  std::string_view name;  ///< It completes "attention matches ...".
  void (*make)(Calculation&);
};

template <Mask::Kind Kind>
void count_as_global(Calculation& c) {
  for (LayerKind& kind : c.model.layers) {
    if (kind.layer.mask.kind == Kind) kind.layer.mask = {};
  }
}

// Every query is charged as many keys as the window or chunk holds.
Integer rectangle(const Mask& mask, const Workload& workload) {
  const Integer keys = integer_of(workload.seq);
  return queries_of(workload) * (mask.keys > 0 ? std::min<Integer>(mask.keys, keys) : keys);
}

void halve_windows(Calculation& c) {
  c.count_halves = [](const Mask& mask, const Workload& workload) {
    return mask.kind == Mask::kWindow ? rectangle(mask, workload) : half_pairs(mask, workload);
  };
}

void ignore_causality_alone(Calculation& c) {
  c.count_halves = [](const Mask& mask, const Workload& workload) -> Integer {
    return 2 * rectangle(mask, workload);
  };
}

void halve_non_square_masks(Calculation& c) {
  if (c.workload.pass == Pass::kDecode) c.count_halves = rectangle;
}

void align_top_left(Calculation& c) {
  if (c.workload.pass == Pass::kDecode) c.workload.seq = c.workload.new_tokens;
}

void derive_head_size(Calculation& c) {
  for (LayerKind& kind : c.model.layers) {
    Attention& attention = kind.layer.attention;
    if (attention.heads == 0) continue;
    attention.key_dim = attention.value_dim = c.model.hidden_size / attention.heads;
    attention.latent.reset();
    attention.query_rank = 0;
  }
}

void ignore_grouping(Calculation& c) {
  for (auto& [count, layer] : c.model.layers) layer.attention.kv_heads = layer.attention.heads;
}

void ignore_gates(Calculation& c) {
  for (LayerKind& kind : c.model.layers) kind.layer.mlp.gated = false;
}

void activate_all_experts(Calculation& c) {
  for (auto& [count, layer] : c.model.layers) layer.mlp.active_experts = layer.mlp.experts;
}

void drop_shared_experts(Calculation& c) {
  for (LayerKind& kind : c.model.layers) kind.layer.mlp.shared_experts = 0;
}

void drop_routed_experts(Calculation& c) {
  for (LayerKind& kind : c.model.layers) kind.layer.mlp.active_experts = 0;
}

void count_experts_as_one(Calculation& c) {
  for (auto& [count, layer] : c.model.layers) layer.mlp = {layer.mlp.width, layer.mlp.gated};
}

// The first layer for which `holds`, or null.
template <typename Holds>
std::optional<Layer> layer_where(const Calculation& c, Holds holds) {
  const auto found = std::ranges::find_if(c.model.layers, holds, &LayerKind::layer);
  return found == c.model.layers.end() ? std::nullopt : std::optional(found->layer);
}

bool has_experts(const Layer& layer) {
  return layer.mlp.experts > 0;
}

bool is_dense(const Layer& layer) {
  return layer.mlp.experts == 0 && layer.mlp.width > 0;
}

template <bool (*From)(const Layer&), bool (*To)(const Layer&)>
void copy_mlp(Calculation& c) {
  const std::optional<Layer> source = layer_where(c, From);
  for (auto& [count, layer] : c.model.layers) {
    if (source && To(layer)) layer.mlp = source->mlp;
  }
}

void route_dense_layers(Calculation& c) {
  const std::optional<Layer> sparse = layer_where(c, has_experts);
  for (auto& [count, layer] : c.model.layers) {
    if (sparse && is_dense(layer))
      layer.mlp = {layer.mlp.width, layer.mlp.gated, sparse->mlp.experts, 1};
  }
}

void count_recurrences_as_attention(Calculation& c) {
  const auto full = layer_where(c, [](const Layer& layer) { return layer.attention.heads > 0; });
  for (auto& [count, layer] : c.model.layers) {
    if (!full || layer.recurrent.kind == Recurrent::kNone) continue;
    layer.recurrent = {};
    layer.attention = full->attention;
    layer.mask = full->mask;
  }
}

void drop_attention_gates(Calculation& c) {
  for (LayerKind& kind : c.model.layers) kind.layer.attention.gate_width = 0;
}

void drop_indexers(Calculation& c) {
  for (LayerKind& kind : c.model.layers) kind.layer.attention.index_heads = 0;
}

template <bool IsTied>
void drop_logits(Calculation& c) {
  if (c.model.head.is_tied == IsTied) c.model.head.outputs = 0;
}

void count_one_layer(Calculation& c) {
  for (LayerKind& kind : c.model.layers) kind.count = 1;
}

void give_all_logits(Calculation& c) {
  if (c.workload.pass == Pass::kPrefill) c.workload.pass = Pass::kForward;
}

void divide(Calculation& c, const Rational& divisor) {
  c.attention_factor = c.weights_factor = 1 / divisor;
}

void drop_backward(Calculation& c) {
  if (c.workload.pass == Pass::kTraining) c.workload.pass = Pass::kForward;
}

void add_backward(Calculation& c) {
  if (c.workload.pass == Pass::kForward) c.workload.pass = Pass::kTraining;
}

void recompute_scores(Calculation& c) {
  if (c.workload.pass == Pass::kTraining) c.attention_factor = Rational(7) / 6;
}

void count_one_token(Calculation& c) {
  divide(c, integer_of(c.workload.batch) * queries_of(c.workload));
}

// Of two that give the same count, the likelier comes first.
constexpr std::array kMistakes = {
    Mistake{"chunked layers counted as global", count_as_global<Mask::kChunked>},
    Mistake{"sliding windows ignored: their layers counted as global",
            count_as_global<Mask::kWindow>},
    Mistake{"a sliding window halved like a triangle", halve_windows},
    Mistake{"the causal mask ignored, with windows and chunks kept", ignore_causality_alone},
    Mistake{"packed documents counted as one", [](Calculation& c) { c.workload.documents = {}; }},
    Mistake{"a non-square causal mask halved like a square one", halve_non_square_masks},
    Mistake{"a non-square causal mask aligned top-left", align_top_left},
    Mistake{"the head size taken as hidden size / heads", derive_head_size},
    Mistake{"a gated MLP counted as two matrices", ignore_gates},
    Mistake{"the embedding charged as a matrix product",
            [](Calculation& c) { c.model.head.outputs += c.model.vocab_size; }},
    Mistake{"the logits left out", drop_logits<false>},
    Mistake{"the logits left out, though tied ones are a product too", drop_logits<true>},
    Mistake{"logits for every token of a prefill", give_all_logits},
    Mistake{"attention's output gate left out", drop_attention_gates},
    Mistake{"linear layers counted as attention", count_recurrences_as_attention},
    Mistake{"the recurrences left out", [](Calculation& c) { c.part_factors["recurrence"] = 0; }},
    Mistake{"a delta net's recurrence as four products, as Megatron-LM and MaxText count",
            [](Calculation& c) { c.part_factors["recurrence"] = Rational(4) / 3; }},
    Mistake{"sparse attention counted as global", count_as_global<Mask::kTop>},
    Mistake{"block-sparse attention counted as global", count_as_global<Mask::kTopBlocks>},
    Mistake{"the indexer left out", drop_indexers},
    Mistake{"the router left out, as Megatron-LM counts",
            [](Calculation& c) { c.part_factors["router"] = 0; }},
    Mistake{"a router charged on dense layers", route_dense_layers},
    Mistake{"dense layers counted as layers of experts", copy_mlp<has_experts, is_dense>},
    Mistake{"layers of experts counted as dense layers", copy_mlp<is_dense, has_experts>},
    Mistake{"the experts counted as one dense MLP", count_experts_as_one},
    Mistake{"the shared experts left out", drop_shared_experts},
    Mistake{"the routed experts left out", drop_routed_experts},
    Mistake{"the experts left out",
            [](Calculation& c) {
              drop_routed_experts(c);
              drop_shared_experts(c);
            }},
    Mistake{"keys and values projected for every query head", ignore_grouping},
    Mistake{"every expert counted as active", activate_all_experts},
    Mistake{"the forward pass alone", drop_backward},
    Mistake{"a whole training step", add_backward},
    Mistake{"a backward pass of 2.5 times the forward one, as kernel benchmarks count",
            recompute_scores},
    Mistake{"one sequence in place of the batch",
            [](Calculation& c) { c.workload.batch = Count(1); }},
    Mistake{"one layer of each kind, as JAX counts a scan", count_one_layer},
    Mistake{"a multiply-add counted as one operation", [](Calculation& c) { divide(c, 2); }},
    Mistake{"a count for one token", count_one_token},
    Mistake{"a count in GFLOPs", [](Calculation& c) { divide(c, 1'000'000'000); }},
    Mistake{"a count in TFLOPs", [](Calculation& c) { divide(c, 1'000'000'000'000); }},
};

struct Explanation {
  std::string text;
  Rational distance;
};

std::string in_convention(Convention pairs) {
  return fmt::format("pairs = \"{}\"", name_of(pairs));
}

std::string convention_alone(const Workload& workload) {
  if (workload.pairs != Convention::kDense)
    return "the count with " + in_convention(workload.pairs);
  return fmt::format("the {}causal mask ignored, as with {}",
                     workload.pass == Pass::kDecode ? "non-square " : "",
                     in_convention(workload.pairs));
}

// Sums and products that wrap keep their remainder, wherever on the way they do.
bool is_wrapped(const Rational& value, const Rational& right, unsigned bits) {
  const Integer modulus = Integer(1) << bits;
  return value < modulus && 2 * value >= -modulus && value < right &&
         denominator((right - value) / modulus) == 1;
}

void try_convention(const ClaimedFigure& figure, const Calculation& sound,
                    std::vector<Explanation>& found) {
  const Rational count = sound.result(figure.component);
  if (figure.matches(count)) {
    found.push_back({convention_alone(sound.workload), abs(figure.value - count)});
  }
  for (const unsigned bits : {32U, 64U}) {
    if (!is_wrapped(figure.value, count, bits)) continue;
    found.push_back({fmt::format("a {}-bit integer overflow", bits), 0});
  }
}

void try_mistakes(const ClaimedFigure& figure, const Calculation& sound, const Calculation& stated,
                  std::vector<Explanation>& found) {
  const Rational without = sound.result(figure.component);
  for (const Mistake& mistake : kMistakes) {
    const auto result_with_it = [&](Calculation calculation) {
      mistake.make(calculation);
      return calculation.result(figure.component);
    };
    const Rational count = result_with_it(sound);
    // A mistake that moves the count by less than the tolerance explains nothing.
    if (!figure.matches(count) || abs(count - without) <= figure.tolerance * without) continue;
    std::string text(mistake.name);
    if (!figure.matches(result_with_it(stated))) {
      text += ", with " + in_convention(sound.workload.pairs);
    }
    found.push_back({text, abs(figure.value - count)});
  }
}

// "sliding windows ignored on 3 of 24 layers". With so many counts to choose from, one would often
// fit by chance, so it must fit closely.
std::string some_windows_ignored(const ClaimedFigure& figure, const Calculation& sound) {
  Calculation global = sound;
  count_as_global<Mask::kWindow>(global);
  Size layers = 0;
  for (const auto& [count, layer] : sound.model.layers) {
    if (layer.mask.kind == Mask::kWindow) layers += count;
  }
  const Rational right = sound.result(figure.component);
  const Rational all = global.result(figure.component) - right;
  if (all == 0) return "";
  const Integer ignored = floor_of((figure.value - right) / all * layers + Rational(1) / 2);
  const ClaimedFigure close{figure.component, figure.value, Rational(1) / 1'000'000};
  if (ignored < 1 || ignored >= layers || !close.matches(right + all * ignored / layers)) return "";
  return fmt::format("sliding windows ignored on {} of their {} layers", ignored.str(), layers);
}

}  // namespace

std::string diagnose(const ClaimedFigure& figure, const Model& model, const Workload& workload) {
  const Calculation stated{model, workload};
  std::vector<Calculation> conventions = {stated};
  for (const Convention pairs : {Convention::kExact, Convention::kArea, Convention::kDense}) {
    if (pairs != workload.pairs) conventions.emplace_back(stated).workload.pairs = pairs;
  }
  std::vector<Explanation> found;
  for (const Calculation& sound : conventions) try_convention(figure, sound, found);
  for (const Calculation& sound : conventions) try_mistakes(figure, sound, stated, found);
  // The nearest explanation, and of equals the first.
  const auto best = std::ranges::min_element(found, {}, &Explanation::distance);
  std::string text = best == found.end() ? "" : best->text;
  for (const Calculation& sound : conventions) {
    if (text.empty()) text = some_windows_ignored(figure, sound);
  }
  return text.empty() ? "" : fmt::format("{} matches {}", name_of(figure.component), text);
}

}  // namespace flopgate
