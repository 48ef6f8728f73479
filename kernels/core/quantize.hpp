// The 8-bit form of a key or a value.
#pragma once

#include <cstdint>
#include <span>

#include "flopgate/tensor.hpp"

namespace flopgate::attention::detail {

/// Writes whole numbers from -127 to 127, and returns the scale that they are to be multiplied by.
/// Each product is within 1/253 of the row's largest magnitude of its element, or within 2e-36.
/// A row that is not finite has a scale of NaN.
float quantize(DType dtype, const void* row, std::span<std::int8_t> numbers);

}  // namespace flopgate::attention::detail
