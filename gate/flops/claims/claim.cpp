// Judges a claim, and names the known mistake that explains a wrong one.
#include "flops/claims/claim.hpp"

#include <cstdlib>
#include <set>

#include "flops/models/hf_config.hpp"
#include "flops/models/products.hpp"
#include "text/error.hpp"

namespace flopgate {
namespace {

struct ClaimedFigure {
  Component component = Component::kTotal;
  Rational value;
  Rational tolerance;

  bool matches(const Rational& count) const { return abs(value - count) <= tolerance * count; }
};

// All that a count follows from.
struct Calculation {
  Model model;
  Workload workload;
  HalfPairs count_halves = half_pairs;
  Rational attention_factor = 1;
  Rational weights_factor = 1;

  Rational result(Component component) const {
    const std::vector<Product> products = products_of(model, workload, count_halves);
    const Rational attention = attention_factor * sum_of(products, Component::kAttention);
    const Rational weights = weights_factor * sum_of(products, Component::kWeights);
    if (component == Component::kTotal) return attention + weights;
    return component == Component::kAttention ? attention : weights;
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

// Names the mistake or the convention whose count comes nearest to a wrong figure, if that is
// within the tolerance; otherwise it gives an empty string.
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
  if (best == found.end()) return "";
  return fmt::format("{} matches {}", name_of(figure.component), best->text);
}

// A calculator that works in doubles can come no closer than the nearest one.
bool is_nearest_double(const std::string& written, const Count& count) {
  return written.find_first_of(".eE") != std::string::npos &&
         std::strtod(written.c_str(), nullptr) == count.to_double();
}

Integer longest_document(const std::vector<Workload>& workloads) {
  Integer longest = 0;
  for (const Workload& workload : workloads) {
    if (workload.documents.empty()) longest = std::max(longest, integer_of(workload.seq));
    for (const Count& length : workload.documents) longest = std::max(longest, integer_of(length));
  }
  return longest;
}

void add_components(const rapidjson::Value& object, ModelClaim& claim) {
  for (const auto& member : object.GetObject()) {
    const std::string key = lower_case(trim(spelling_of(member.name)));
    const auto is_named = [&](Component component) { return name_of(component) == key; };
    const auto* component = std::ranges::find_if(kComponents, is_named);
    if (component == kComponents.end()) continue;
    const std::string number(trim(spelling_of(member.value)));
    if (!parse_decimal(number)) {
      throw Error("its {} is no number: {}", key, last_lines(number, 1));
    }
    if (!claim.emplace(*component, number).second) throw Error("it gives {} twice", key);
  }
}

}  // namespace

std::vector<ClaimFinding> judge_claim(const ModelClaim& claim, const Model& model,
                                      const Workload& workload, double tolerance) {
  const std::vector<Product> products = products_of(model, workload);
  // By way of its digits, so that 0.1% is one thousandth and not the double next to it.
  const Rational share = parse_decimal(fmt::format("{:.15g}", tolerance)).value();
  std::vector<ClaimFinding> findings;
  for (const auto& [component, written] : claim) {
    const ClaimedFigure figure{component, parse_decimal(written).value(), share};
    const Integer right = sum_of(products, component);
    ClaimFinding finding{.component = component, .analytical = count_of(right)};
    if (figure.value >= 0) finding.claimed = count_of(floor_of(figure.value + Rational(1) / 2));
    finding.ratio = std::strtod(written.c_str(), nullptr) / finding.analytical.to_double();
    finding.holds = figure.matches(right) || is_nearest_double(written, finding.analytical);
    if (!finding.holds) finding.mistake = diagnose(figure, model, workload);
    findings.push_back(std::move(finding));
  }
  return findings;
}

Strings short_length_warnings(const Model& model, const std::vector<Workload>& workloads) {
  const Integer longest = longest_document(workloads);
  std::set<Mask> unpassed;
  for (const LayerKind& kind : model.layers) {
    if (kind.layer.mask.keys >= longest) unpassed.insert(kind.layer.mask);
  }
  Strings warnings;
  for (const Mask& mask : unpassed) {
    warnings.push_back(fmt::format(
        "no listed length passes the model's {} tokens, so a count that takes those layers for "
        "global ones cannot be seen; add a length such as {}",
        describe(mask), mask.keys * 5 / 2));
  }
  return warnings;
}

ModelClaim parse_claim(std::string_view output) {
  ModelClaim claim;
  std::string fault;
  // Frameworks log to standard output as they load, so any line may be the one that starts it.
  for (std::string_view rest = trim(checked_json_text(output)); !rest.empty(); rest = trim(rest)) {
    if (!rest.starts_with('{')) {
      rest.remove_prefix(std::min(rest.find('\n'), rest.size()));
      continue;
    }
    const LeadingJson json = parse_leading_json(rest);
    if (json.fault.empty()) add_components(json.value, claim);
    if (!json.fault.empty()) fault = "; its JSON is broken: " + json.fault;
    rest.remove_prefix(std::max<std::size_t>(json.end, 1));
  }
  if (claim.empty()) {
    throw Error("it printed no JSON object with attention, weights or total{}", fault);
  }
  return claim;
}

}  // namespace flopgate
