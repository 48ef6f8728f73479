// Seeded inputs for tests and benchmarks, the same on every platform.
#pragma once

#include <cstdint>
#include <vector>

#include "flopgate/attention.hpp"

namespace flopgate::attention::reference {

/// One call, with dense tensors of its own.
struct Sample {
  Shape shape;
  Mask mask;
  std::optional<float> scale;
  std::vector<float> q;
  std::vector<float> k;
  std::vector<float> v;
  std::vector<float> out;

  /// Arguments that view this sample's tensors.
  ForwardArgs args();
};

/// Inputs uniform in [-2, 2), and an output of NaN so that an unwritten element shows.
Sample random_sample(const Shape& shape, const Mask& mask, std::uint32_t seed);

}  // namespace flopgate::attention::reference
