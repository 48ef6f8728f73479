// The matrix products of a model, and their exact cost.
#pragma once

#include "flops/models/model_flops.hpp"
#include "flops/models/pairs.hpp"

namespace flopgate {

struct Product {
  Component component = Component::kWeights;
  std::string name;
  std::string kind;
  Size layers = 0;
  Integer flops;
};

/// half_pairs, or a mistaken way to count them.
using HalfPairs = Integer (*)(const Mask&, const Workload&);

/// The products of each kind of layer in turn, then the logits and the parts that are asked for.
std::vector<Product> products_of(const Model& model, const Workload& workload,
                                 HalfPairs count_halves = half_pairs);

/// The FLOPs of those that belong to `component`.
Integer sum_of(const std::vector<Product>& products, Component component);

}  // namespace flopgate
