// The FLOPs of a model on a workload: matrix products alone, a multiply-add as two.
#pragma once

#include <array>

#include "flops/models/model.hpp"
#include "flops/models/workload.hpp"

namespace flopgate {

/// Weights is every product with a parameter, and attention every other. After the total come
/// sizes, which are no FLOPs.
enum class Component {
  kAttention,
  kWeights,
  kTotal,
  kParameters,
  kActiveParameters,
  kKvCacheBytes,
  kDecodeBytes
};

inline constexpr std::array kComponents = {Component::kAttention, Component::kWeights,
                                           Component::kTotal};

inline constexpr std::array kSizes = {Component::kParameters, Component::kActiveParameters,
                                      Component::kKvCacheBytes, Component::kDecodeBytes};

inline bool is_size(Component component) {
  return component > Component::kTotal;
}

/// kComponents, then kSizes.
std::vector<Component> all_components();

/// "attention", or "kv_cache_bytes".
std::string_view name_of(Component component);

/// The inverse, in any letter case.
std::optional<Component> component_named(std::string_view name);

/// One kind of product, over all the layers that have it.
struct FlopsPart {
  Component component = Component::kWeights;
  std::string name;  ///< "projections"
  std::string kind;  ///< "32 heads of 128, 8 for keys and values"
  Size layers = 0;   ///< Zero for the logits.
  Count flops;
};

/// The text model's matrices of one shape.
struct MatrixShape {
  std::string name;  ///< Of their part.
  Count inputs;
  Count outputs;
  Count stored;
  Count active;  ///< Those that a token meets.
};

struct ModelFlops {
  Count tokens;  ///< Those that go through the model, in the whole batch.
  Count attention;
  Count weights;
  Count total;
  Count parameters;
  Count active_parameters;
  Count kv_cache_bytes;  ///< Once the whole batch has its full length.
  Count decode_bytes;    ///< What a decoding step reads at that length.
  std::vector<FlopsPart> parts;
  std::vector<MatrixShape> matrices;
  Strings left_out;

  const Count& of(Component component) const;
};

/// Counts exactly, in a time that depends on neither the length nor the number of layers. Throws
/// Error if the workload needs a part that the model lacks.
ModelFlops count_flops(const Model& model, const Workload& workload);

// Model FLOPs utilisation: the share of the devices' peak that a step's count comes to.

struct Utilisation {
  double step_seconds = 0;
  Count devices{1};
  double peak = 0;  ///< FLOP/s of one device.

  /// FLOP/s of one device, if they all share `flops` in a step.
  double achieved(const Count& flops) const {
    return flops.to_double() / step_seconds / devices.to_double();
  }

  double share(const Count& flops) const { return achieved(flops) / peak; }
};

/// The least time that a decoding step can take.
struct Roofline {
  double bandwidth = 0;  ///< Bytes a second, of one device.
  std::optional<double> peak;
  Count devices{1};

  double memory_seconds(const ModelFlops& step) const {
    return step.decode_bytes.to_double() / bandwidth / devices.to_double();
  }
  double compute_seconds(const ModelFlops& step) const {
    return peak ? step.total.to_double() / *peak / devices.to_double() : 0;
  }
  double seconds(const ModelFlops& step) const {
    return std::max(memory_seconds(step), compute_seconds(step));
  }
};

/// "989 TFLOP/s", "989T" or "9.89e14", in FLOP/s; throws Error for anything else, and for a bare
/// number so small that its unit must be missing.
double parse_flop_rate(std::string_view text);

}  // namespace flopgate
