// Under every mask a query sees one run of keys, whose ends never move back from query to query.
#pragma once

#include <algorithm>
#include <cstdint>

#include "flopgate/attention.hpp"

namespace flopgate::attention::detail {

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
  return divide_up(value, multiple) * multiple;
}

/// The keys [begin, end).
struct KeyRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  constexpr std::int64_t size() const { return std::max<std::int64_t>(end - begin, 0); }
};

/// The keys in both ranges.
constexpr KeyRange intersect(KeyRange a, KeyRange b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

/// The shortest range that holds both.
constexpr KeyRange hull(KeyRange a, KeyRange b) {
  if (a.size() == 0 || b.size() == 0) return a.size() == 0 ? b : a;
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

/// Moves both ends outwards to multiples.
constexpr KeyRange round_out(KeyRange keys, std::int64_t multiple) {
  if (keys.size() == 0) return {};
  return {keys.begin / multiple * multiple, round_up(keys.end, multiple)};
}

/// The keys that `query` sees.
constexpr KeyRange visible_keys(const Mask& mask, const Shape& shape, std::int64_t query) {
  if (mask.kind == MaskKind::none) return {0, shape.key_len};
  const std::int64_t position = query + shape.key_len - shape.query_len;
  if (position < 0) return {};
  const std::int64_t end = position + 1;
  if (mask.kind == MaskKind::window) return {end - std::min(end, mask.size), end};
  if (mask.kind == MaskKind::chunked) return {position - position % mask.size, end};
  return {0, end};
}

}  // namespace flopgate::attention::detail
