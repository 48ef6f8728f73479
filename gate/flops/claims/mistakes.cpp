#include "flops/claims/mistakes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace flopgate {
namespace {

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
    attention.key_dim = attention.value_dim = c.model.hidden_size / attention.heads;
    attention.latent.reset();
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
            [](Calculation& c) { c.model.vocab_size *= 2; }},
    Mistake{"the logits left out", [](Calculation& c) { c.model.vocab_size = 0; }},
    Mistake{"keys and values projected for every query head", ignore_grouping},
    Mistake{"every expert counted as active", activate_all_experts},
    Mistake{"the shared experts left out", drop_shared_experts},
    Mistake{"the forward pass alone", drop_backward},
    Mistake{"a whole training step", add_backward},
    Mistake{"a backward pass of 2.5 times the forward one, as kernel benchmarks count",
            recompute_scores},
    Mistake{"one sequence in place of the batch",
            [](Calculation& c) { c.workload.batch = Count(1); }},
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

class Diagnosis {
 public:
  Diagnosis(const ClaimedFigure& figure, const Model& model, const Workload& workload)
      : figure_(figure), stated_{model, workload} {
    std::vector<Calculation> conventions = {stated_};
    for (const Convention pairs : {Convention::kExact, Convention::kArea, Convention::kDense}) {
      if (pairs != workload.pairs) conventions.emplace_back(stated_).workload.pairs = pairs;
    }
    for (const Calculation& sound : conventions) try_convention(sound);
    for (const Calculation& sound : conventions) try_mistakes(sound);
  }

  /// The nearest explanation, and of equals the first.
  std::string text() const {
    const auto best = std::ranges::min_element(found_, {}, &Explanation::distance);
    if (best == found_.end()) return "";
    return fmt::format("{} matches {}", name_of(figure_.component), best->text);
  }

 private:
  Rational result_with(const Mistake& mistake, Calculation calculation) const {
    mistake.make(calculation);
    return calculation.result(figure_.component);
  }

  void try_convention(const Calculation& sound) {
    const Rational count = sound.result(figure_.component);
    if (figure_.matches(count)) {
      found_.push_back({convention_alone(sound.workload), abs(figure_.value - count)});
    }
    for (const unsigned bits : {32U, 64U}) {
      if (!is_wrapped(figure_.value, count, bits)) continue;
      found_.push_back({fmt::format("a {}-bit integer overflow", bits), 0});
    }
  }

  void try_mistakes(const Calculation& sound) {
    const Rational without = sound.result(figure_.component);
    for (const Mistake& mistake : known_mistakes()) {
      const Rational count = result_with(mistake, sound);
      // A mistake that moves the count by less than the tolerance explains nothing.
      if (!figure_.matches(count) || abs(count - without) <= figure_.tolerance * without) continue;
      std::string text(mistake.name);
      if (!figure_.matches(result_with(mistake, stated_))) {
        text += ", with " + in_convention(sound.workload.pairs);
      }
      found_.push_back({text, abs(figure_.value - count)});
    }
  }

  const ClaimedFigure& figure_;
  Calculation stated_;
  std::vector<Explanation> found_;
};

}  // namespace

Rational Calculation::result(Component component) const {
  const std::vector<Product> products = products_of(model, workload, count_halves);
  const Rational attention = attention_factor * sum_of(products, Component::kAttention);
  const Rational weights = weights_factor * sum_of(products, Component::kWeights);
  if (component == Component::kTotal) return attention + weights;
  return component == Component::kAttention ? attention : weights;
}

std::span<const Mistake> known_mistakes() {
  return kMistakes;
}

std::string diagnose(const ClaimedFigure& figure, const Model& model, const Workload& workload) {
  return Diagnosis(figure, model, workload).text();
}

}  // namespace flopgate
