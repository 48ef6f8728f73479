#include "flops/models/model_flops.hpp"

#include <charconv>
#include <cmath>
#include <map>

#include "flops/models/matrices.hpp"
#include "flops/models/memory.hpp"
#include "flops/models/products.hpp"
#include "text/error.hpp"

namespace flopgate {
namespace {

struct ComponentRow {
  std::string_view name;
  Count ModelFlops::*count;
};

// In the order of the enumeration.
constexpr std::array kComponentRows = {
    ComponentRow{"attention", &ModelFlops::attention},
    ComponentRow{"weights", &ModelFlops::weights},
    ComponentRow{"total", &ModelFlops::total},
    ComponentRow{"parameters", &ModelFlops::parameters},
    ComponentRow{"active_parameters", &ModelFlops::active_parameters},
    ComponentRow{"kv_cache_bytes", &ModelFlops::kv_cache_bytes},
    ComponentRow{"decode_bytes", &ModelFlops::decode_bytes}};

// Kinds of layer that differ in their masks still share their MLP's row, and the other way round.
std::vector<FlopsPart> parts_of(const std::vector<Product>& products) {
  std::vector<FlopsPart> parts;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> places;
  for (const Product& product : products) {
    const auto [place, is_new] = places.try_emplace({product.name, product.kind}, parts.size());
    if (is_new) parts.push_back({product.component, product.name, product.kind});
    FlopsPart& part = parts[place->second];
    part.layers += product.layers;
    part.flops = count_of(integer_of(part.flops) + product.flops);
  }
  std::ranges::stable_sort(parts, {}, &FlopsPart::component);
  return parts;
}

std::vector<MatrixShape> shapes_of(const Model& model) {
  std::map<std::tuple<std::string_view, Integer, Integer>, std::pair<Integer, Integer>> copies;
  const auto add = [&](const Matrices& matrices, const Integer& layers) {
    for (const Matrix& matrix : matrices) {
      auto& [stored, active] = copies[{matrix.name, matrix.inputs, matrix.outputs}];
      stored += layers * matrix.stored;
      active += layers * matrix.active;
    }
  };
  for (const auto& [count, layer] : model.layers) add(matrices_of(layer, model), count);
  add(outer_matrices(model), 1);
  add(head_matrices(model), 1);
  std::vector<MatrixShape> shapes;
  for (const auto& [shape, numbers] : copies) {
    const auto& [name, inputs, outputs] = shape;
    shapes.push_back({std::string(name), count_of(inputs), count_of(outputs),
                      count_of(numbers.first), count_of(numbers.second)});
  }
  return shapes;
}

Strings left_out_of(const Model& model, const Workload& workload) {
  const auto any_layer = [&](auto holds) {
    return std::ranges::any_of(model.layers, holds, &LayerKind::layer);
  };
  Strings left_out;
  if ((model.has_uncounted_vision || model.vision) && workload.patches.empty()) {
    left_out.emplace_back("the vision tower");
  }
  if ((model.has_uncounted_prediction || !model.prediction.empty()) &&
      workload.prediction_layers == Count()) {
    left_out.emplace_back("multi-token prediction");
  }
  if (any_layer([](const Layer& layer) { return layer.is_idle; })) {
    left_out.emplace_back("the layers that text alone skips");
  }
  if (any_layer([](const Layer& layer) { return layer.recurrent.key_dim > 0; })) {
    left_out.emplace_back("what a kernel adds by running a recurrence in chunks");
  }
  if (workload.pass == Pass::kDecode &&
      any_layer([](const Layer& layer) { return layer.attention.latent.has_value(); })) {
    left_out.emplace_back("expanding the cached latents again, or absorbing their matrices");
  }
  if (workload.pass == Pass::kDecode && model.is_quantised && !workload.weight_bits) {
    left_out.emplace_back("the config's quantisation, for which there is --weight-dtype");
  }
  if (workload.pass == Pass::kTraining) left_out.emplace_back("recomputation and the optimiser");
  left_out.emplace_back("the embedding lookup, norms, activations, softmax and biases");
  return left_out;
}

}  // namespace

std::vector<Component> all_components() {
  std::vector<Component> all(kComponents.begin(), kComponents.end());
  all.insert(all.end(), kSizes.begin(), kSizes.end());
  return all;
}

std::string_view name_of(Component component) {
  return kComponentRows.at(static_cast<std::size_t>(component)).name;
}

std::optional<Component> component_named(std::string_view name) {
  const auto* row = std::ranges::find(kComponentRows, lower_case(trim(name)), &ComponentRow::name);
  if (row == kComponentRows.end()) return std::nullopt;
  return static_cast<Component>(row - kComponentRows.begin());
}

const Count& ModelFlops::of(Component component) const {
  return this->*kComponentRows.at(static_cast<std::size_t>(component)).count;
}

ModelFlops count_flops(const Model& model, const Workload& workload) {
  const std::vector<Product> products = products_of(model, workload);
  return {.tokens = count_of(integer_of(workload.batch) * queries_of(workload)),
          .attention = count_of(sum_of(products, Component::kAttention)),
          .weights = count_of(sum_of(products, Component::kWeights)),
          .total = count_of(sum_of(products, Component::kTotal)),
          .parameters = count_of(parameters_of(model)),
          .active_parameters = count_of(active_parameters_of(model)),
          .kv_cache_bytes = count_of(cache_bytes_of(model, workload)),
          .decode_bytes = count_of(decode_bytes_of(model, workload)),
          .parts = parts_of(products),
          .matrices = shapes_of(model),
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
