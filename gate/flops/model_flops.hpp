// The FLOPs of a model on a workload: matrix products alone, a multiply-add as two.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "flops/count.hpp"
#include "flops/model.hpp"
#include "flops/workload.hpp"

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

}  // namespace flopgate
