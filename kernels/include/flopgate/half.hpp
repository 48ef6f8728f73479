// Conversions between float and the half types. Narrowing rounds to the nearest, ties to even;
// infinities and NaN stay what they are.
#pragma once

#include <bit>
#include <cstdint>

#include "flopgate/tensor.hpp"

namespace flopgate::attention {

constexpr float to_float(BFloat16 value) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(value.bits) << 16);
}

constexpr float to_float(Float16 value) {
  const std::uint32_t sign = (value.bits & 0x8000U) << 16;
  const std::uint32_t rest = value.bits & 0x7FFFU;
  const std::uint32_t rebias = rest >= 0x7C00 ? 255 - 31 : 127 - 15;
  const std::uint32_t normal = (rest << 13) + (rebias << 23);
  const auto subnormal = std::bit_cast<std::uint32_t>(static_cast<float>(rest) * 0x1p-24F);
  return std::bit_cast<float>(sign | (rest < 0x0400 ? subnormal : normal));
}

constexpr BFloat16 to_bf16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const bool nan = (bits & 0x7FFFFFFF) > 0x7F800000;
  const std::uint32_t rounded = nan ? bits | 0x00400000 : bits + 0x7FFF + (bits >> 16 & 1);
  return {static_cast<std::uint16_t>(rounded >> 16)};
}

constexpr Float16 to_fp16(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t rest = bits & 0x7FFFFFFF;
  std::uint32_t half = (rest - ((127 - 15) << 23) + 0x0FFF + (rest >> 13 & 1)) >> 13;
  if (rest >= std::bit_cast<std::uint32_t>(0x1p16F)) {
    half = rest > 0x7F800000 ? 0x7E00 : 0x7C00;
  } else if (rest < std::bit_cast<std::uint32_t>(0x1p-14F)) {
    // The last place of one half is the step between subnormals, so this addition rounds.
    half = std::bit_cast<std::uint32_t>(std::bit_cast<float>(rest) + 0.5F) -
           std::bit_cast<std::uint32_t>(0.5F);
  }
  return {static_cast<std::uint16_t>((bits >> 16 & 0x8000) | half)};
}

}  // namespace flopgate::attention
