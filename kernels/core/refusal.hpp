// How a bad argument is refused.
#pragma once

#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>

namespace flopgate::attention::detail {

/// Keeps the product of any two extents within 64 bits.
inline constexpr std::int64_t kMaxExtent = std::numeric_limits<std::int32_t>::max();
inline constexpr std::int64_t kMaxInt64 = std::numeric_limits<std::int64_t>::max();

[[noreturn]] inline void refuse(const std::string& reason) {
  throw std::invalid_argument("attention: " + reason);
}

inline void check_range(std::string_view name, std::int64_t value, std::int64_t min,
                        std::int64_t max) {
  if (value >= min && value <= max) return;
  refuse(std::string(name) + " is " + std::to_string(value) + ", but must be " +
         (value < min ? "at least " + std::to_string(min) : "at most " + std::to_string(max)));
}

}  // namespace flopgate::attention::detail
