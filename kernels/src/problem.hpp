// A checked call, and the pieces it is cut into.
//
// The queries that share a KV head form the rows of one matrix, ordered by token and then by head.
// So one pass over K and V serves the whole group, and neighbouring rows see nearly the same keys.
#pragma once

#include <cstdint>

#include "flopgate/attention.hpp"
#include "core/key_range.hpp"

namespace flopgate::attention::detail {

/// Rows that one thread takes at a time; they reuse a tile of K and V while it is in L2.
inline constexpr std::int64_t kBlockRows = 192;

/// Keys per step of the online softmax; a multiple of every micro-kernel's height.
inline constexpr std::int64_t kTileKeys = 64;

template <typename Element>
struct Tensor {
  Element* data = nullptr;
  Strides strides;

  Element* at(std::int64_t batch, std::int64_t head, std::int64_t token) const {
    return data + batch * strides.batch + head * strides.head + token * strides.token;
  }
};

/// The rows [begin, end) of one KV head.
struct Block {
  std::int64_t batch = 0;
  std::int64_t kv_head = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

struct Problem {
  Shape shape;
  Mask mask;
  float scale = 1;
  Tensor<const float> q;
  Tensor<const float> k;
  Tensor<const float> v;
  Tensor<float> out;

  std::int64_t group_size() const { return shape.heads / shape.kv_heads; }
  std::int64_t rows_per_kv_head() const { return shape.query_len * group_size(); }

  KeyRange keys_of_row(std::int64_t row) const {
    return visible_keys(mask, shape, row / group_size());
  }

  /// The keys that at least one row of `block` sees.
  KeyRange keys_of_any_row(const Block& block) const {
    return {keys_of_row(block.begin).begin, keys_of_row(block.end - 1).end};
  }

  /// The keys that every row of `block` sees.
  KeyRange keys_of_every_row(const Block& block) const {
    return intersect(keys_of_row(block.begin), keys_of_row(block.end - 1));
  }

  /// Where `row` of the block's KV head lies in `q` or `out`.
  template <typename Element>
  Element* row_in(const Tensor<Element>& tensor, const Block& block, std::int64_t row) const {
    const std::int64_t group = group_size();
    return tensor.at(block.batch, block.kv_head * group + row % group, row / group);
  }
};

}  // namespace flopgate::attention::detail
