#include "core/quantize.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "flopgate/half.hpp"

namespace flopgate::attention::detail {
namespace {

float to_float(float value) {
  return value;
}

template <typename Element>
float quantize_row(const Element* row, std::span<std::int8_t> numbers) {
  // Magnitudes are ordered as their bits are, and NaN comes last.
  std::int32_t largest = 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    largest = std::max(largest, std::bit_cast<std::int32_t>(std::abs(to_float(row[i]))));
  }
  const float scale = std::bit_cast<float>(largest) / 127;
  if (!std::isnormal(scale)) {
    std::ranges::fill(numbers, 0);
    return std::isfinite(scale) ? 0 : std::numeric_limits<float>::quiet_NaN();
  }
  const float inverse = 1 / scale;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const float steps = to_float(row[i]) * inverse;
    numbers[i] = static_cast<std::int8_t>(steps + std::copysign(0.5F, steps));
  }
  return scale;
}

}  // namespace

float quantize(DType dtype, const void* row, std::span<std::int8_t> numbers) {
  if (dtype == DType::bf16) return quantize_row(static_cast<const BFloat16*>(row), numbers);
  if (dtype == DType::fp16) return quantize_row(static_cast<const Float16*>(row), numbers);
  return quantize_row(static_cast<const float*>(row), numbers);
}

}  // namespace flopgate::attention::detail
