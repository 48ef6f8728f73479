// Under every mask a query sees one run of keys, whose ends never move back from query to query.
#pragma once

#include <algorithm>
#include <cstdint>

#include "flopgate/attention.hpp"

namespace flopgate::attention::detail {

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
