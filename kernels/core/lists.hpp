// The checks of offsets and page tables.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/refusal.hpp"

namespace flopgate::attention::detail {

using Numbers = std::span<const std::int32_t>;

/// Builds the element's name only to refuse it: lists are long, and checked at every call.
inline void check_element(std::string_view name, Numbers list, std::size_t index, std::int64_t min,
                          std::int64_t max) {
  if (list[index] >= min && list[index] <= max) return;
  check_range(std::string(name) + "[" + std::to_string(index) + "]", list[index], min, max);
}

inline void check_ascending(std::string_view name, Numbers list, std::int64_t max) {
  for (std::size_t i = 0; i < list.size(); ++i) {
    check_element(name, list, i, i == 0 ? 0 : list[i - 1], max);
  }
}

inline void check_offsets(std::string_view name, Numbers offsets, std::int64_t length) {
  check_element(name, offsets, 0, 0, 0);
  check_ascending(name, offsets, length);
  check_element(name, offsets, offsets.size() - 1, length, length);
}

/// Refuses a list that does not have both ends of each of `count` things.
inline void check_bounds_of(std::string_view name, Numbers list, std::size_t count,
                            std::string_view things) {
  if (list.size() == count + 1) return;
  refuse(std::string(name) + " has " + std::to_string(list.size()) + " entries, but must have " +
         std::to_string(count + 1) + ": one more than " + std::string(things));
}

}  // namespace flopgate::attention::detail
