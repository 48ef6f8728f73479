// Query-key pairs of one head in each convention. They are counted in halves, which keeps an area
// a whole number.
#pragma once

#include "flops/exact.hpp"
#include "flops/models/model_flops.hpp"

namespace flopgate {

/// The tokens of one sequence that go through the model.
Integer queries_of(const Workload& workload);

/// Twice the pairs of one sequence. Windows and chunks start anew with each packed document.
Integer half_pairs(const Mask& mask, const Workload& workload);

// The matrix products of a model, and their exact cost.

struct Product {
  Component component = Component::kWeights;
  std::string_view name;
  std::string kind;
  Size layers = 0;
  Integer flops;
};

/// half_pairs, or a mistaken way to count them.
using HalfPairs = Integer (*)(const Mask&, const Workload&);

/// The products of each kind of layer in turn, then the logits.
std::vector<Product> products_of(const Model& model, const Workload& workload,
                                 HalfPairs count_halves = half_pairs);

/// The FLOPs of those that belong to `component`.
Integer sum_of(const std::vector<Product>& products, Component component);

}  // namespace flopgate
