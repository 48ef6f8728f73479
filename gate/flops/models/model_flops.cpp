#include "flops/models/model_flops.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "flops/models/products.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace flopgate {
namespace {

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
