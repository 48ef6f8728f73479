// The FLOPs of a model on a workload: matrix products alone, a multiply-add as two.
#pragma once

#include <array>

#include "flops/models/model.hpp"
#include "flops/models/workload.hpp"

namespace flopgate {

/// Attention is scores and their product with values; weights is every product with a parameter.
enum class Component { kAttention, kWeights, kTotal };

inline constexpr std::array kComponents = {Component::kAttention, Component::kWeights,
                                           Component::kTotal};

/// "attention", "weights" or "total".
std::string_view name_of(Component component);

/// One kind of product, over all the layers that have it.
struct FlopsPart {
  Component component = Component::kWeights;
  std::string name;  ///< "projections"
  std::string kind;  ///< "32 heads of 128, 8 for keys and values"
  Size layers = 0;   ///< Zero for the logits.
  Count flops;
};

struct ModelFlops {
  Count tokens;  ///< Those that go through the model, in the whole batch.
  Count attention;
  Count weights;
  Count total;
  std::vector<FlopsPart> parts;
  Strings left_out;

  const Count& of(Component component) const;
};

/// Counts exactly, in a time that depends on neither the length nor the number of layers.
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

/// "989 TFLOP/s", "989T" or "9.89e14", in FLOP/s; throws Error for anything else, and for a bare
/// number so small that its unit must be missing.
double parse_flop_rate(std::string_view text);

}  // namespace flopgate
