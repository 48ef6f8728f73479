// Views of memory that the caller owns. A tensor is indexed [batch][head][token][channel].
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace flopgate::attention {

/// A call computes on one of the first three. `int8` is for the pages of a quantized pool.
enum class DType { f32, bf16, fp16, int8 };

/// The upper half of a float's bits.
struct BFloat16 {
  std::uint16_t bits = 0;
};

/// IEEE 754 binary16.
struct Float16 {
  std::uint16_t bits = 0;
};

/// Bytes in one element.
constexpr std::int64_t size_of(DType dtype) {
  if (dtype == DType::int8) return 1;
  return dtype == DType::f32 ? 4 : 2;
}

/// Elements between neighbours along each axis; the channels of a token are always adjacent. A
/// [batch][token][head][channel] layout is {.batch = s * h * d, .head = d, .token = h * d}.
struct Strides {
  std::int64_t batch = 0;
  std::int64_t head = 0;
  std::int64_t token = 0;
};

/// A tensor's memory; its extents come from the `Shape` of the call.
template <typename Void>
struct View {
  Void* data = nullptr;
  std::size_t size = 0;  ///< Elements that may be touched, from `data` on.
  DType dtype = DType::f32;
  std::optional<Strides> strides = std::nullopt;  ///< Absent: dense, and of exactly `size`.
};

using InputView = View<const void>;
using OutputView = View<void>;

/// Views `elements` as a tensor to read.
inline InputView input(std::span<const float> elements, std::optional<Strides> strides = {}) {
  return {elements.data(), elements.size(), DType::f32, strides};
}
inline InputView input(std::span<const BFloat16> elements, std::optional<Strides> strides = {}) {
  return {elements.data(), elements.size(), DType::bf16, strides};
}
inline InputView input(std::span<const Float16> elements, std::optional<Strides> strides = {}) {
  return {elements.data(), elements.size(), DType::fp16, strides};
}

/// Views `elements` as a tensor to write.
inline OutputView output(std::span<float> elements, std::optional<Strides> strides = {}) {
  return {elements.data(), elements.size(), DType::f32, strides};
}
inline OutputView output(std::span<BFloat16> elements, std::optional<Strides> strides = {}) {
  return {elements.data(), elements.size(), DType::bf16, strides};
}
inline OutputView output(std::span<Float16> elements, std::optional<Strides> strides = {}) {
  return {elements.data(), elements.size(), DType::fp16, strides};
}

}  // namespace flopgate::attention
