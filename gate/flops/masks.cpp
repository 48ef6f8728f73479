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

Integer packed_pairs(const std::vector<Integer>& lengths) {
  Integer pairs = 0;
  for (const Integer& length : lengths) pairs += triangle(length);
  return pairs;
}

}  // namespace flopgate
