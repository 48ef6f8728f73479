// Attention by its definition. It shares no code with the kernels, not even the mask, so that one
// mistake cannot pass in both.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "reference/sample.hpp"

namespace flopgate::attention::reference {

/// Whether `query` sees `key`.
bool sees(const Mask& mask, const Shape& shape, std::int64_t query, std::int64_t key);

/// Laid out like the sample's tensors. The gradients are empty if the sample's are.
struct Results {
  std::vector<double> out, lse, d_q, d_k, d_v, d_sinks, d_bias;
};

/// In double precision throughout.
Results exact(const Sample& sample);

/// As a framework's separate operators compute it: each sums in f32 and stores its matrix (scores,
/// weights, output, and the gradient of each) in the sample's dtype.
Results unfused(const Sample& sample);

/// What the sample's output tensors hold now.
Results stored(const Sample& sample);

/// The largest absolute difference, or infinity if the sizes differ or either side holds a NaN.
double max_error(std::span<const double> actual, std::span<const double> expected);

}  // namespace flopgate::attention::reference
