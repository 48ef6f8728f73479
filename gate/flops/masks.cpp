#include "flops/masks.hpp"

#include <algorithm>

namespace flopgate {
namespace {

Integer triangle(const Integer& n) {
  return n * (n + 1) / 2;
}

// The queries are the last rows of the square mask over all keys: take away the rows above them.
template <typename SquarePairs>
Integer last_rows(const Integer& queries, const Integer& keys, SquarePairs square_pairs) {
  return square_pairs(keys) - square_pairs(keys - std::min(queries, keys));
}

}  // namespace

Integer causal_pairs(const Integer& queries, const Integer& keys) {
  return last_rows(queries, keys, triangle);
}

Integer window_pairs(const Integer& queries, const Integer& keys, const Integer& window) {
  return last_rows(queries, keys, [&](const Integer& length) -> Integer {
    const Integer width = std::min(window, length);
    return length * width - triangle(width - 1);
  });
}

Integer chunked_pairs(const Integer& queries, const Integer& keys, const Integer& chunk) {
  return last_rows(queries, keys, [&](const Integer& length) -> Integer {
    return length / chunk * triangle(chunk) + triangle(length % chunk);
  });
}

Integer band_pairs(const Integer& queries, const Integer& keys, const Integer& window) {
  const Integer rows = std::min(queries, keys);
  return window_pairs(rows, keys, window) + window_pairs(rows, rows, window) - rows;
}

Integer block_pairs(const Integer& queries, const Integer& keys, const Integer& most,
                    const Integer& block) {
  return last_rows(queries, keys, [&](const Integer& length) -> Integer {
    const Integer later = std::max<Integer>(length - most, 0);
    return triangle(length - later) + later * (most - block) + chunked_pairs(later, later, block);
  });
}

Integer compressed_pairs(const Integer& queries, const Integer& keys, const Integer& most,
                         const Integer& block) {
  return last_rows(queries, keys, [&](const Integer& length) -> Integer {
    Integer entries = length / block;
    if (most > 0) entries = std::min(entries, most);
    return block * triangle(entries - 1) + entries * (length - entries * block + 1);
  });
}

Integer packed_pairs(const std::vector<Integer>& lengths) {
  Integer pairs = 0;
  for (const Integer& length : lengths) pairs += triangle(length);
  return pairs;
}

}  // namespace flopgate
