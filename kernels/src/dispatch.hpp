// The code that is compiled once per instruction set, and the choice among them.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "problem.hpp"

namespace flopgate::attention::detail {

/// The floats of scratch memory that `Kernels::attend` needs.
inline std::int64_t scratch_floats(const Shape& shape) {
  return kBlockRows * (shape.head_dim + shape.value_dim);
}

struct Kernels {
  /// Highway's bit for the instruction set.
  std::int64_t target;
  const char* target_name;
  /// Writes the block's rows of the output, using vector-aligned `scratch`.
  void (*attend)(const Problem& problem, const Block& block, float* scratch);
  /// Applies the softmax's exp2 in place, so that its error can be measured.
  void (*exp2)(std::span<float> values);
};

/// The kernels for the best instruction set that Highway allows at this moment.
Kernels best_kernels();

/// Highway's bits for the instruction sets that are both compiled in and present, best first.
std::vector<std::int64_t> usable_targets();

}  // namespace flopgate::attention::detail
