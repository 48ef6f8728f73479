// The pieces that a checked call is cut into.
//
// The queries that share a KV head form the rows of one matrix, ordered by token and then by head.
// So one pass over K and V serves the whole group, and neighbouring rows see nearly the same keys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "core/checked.hpp"
#include "core/key_range.hpp"

namespace flopgate::attention::detail {

/// Keys per step of the online softmax; a multiple of every micro-kernel's height.
inline constexpr std::int64_t kTileKeys = 96;

/// The widest panel of rows on any instruction set. Blocks hold a multiple of it.
inline constexpr std::int64_t kWidestPanel = 32;

/// The rows that one thread takes at a time, which share each tile of K and V that it stages. The
/// forward pass fits its blocks to the cache instead, up to kMostBlockRows.
inline constexpr std::int64_t kBlockRows = 256;
inline constexpr std::int64_t kMostBlockRows = 512;

/// One KV head of one sequence, which counts its rows and keys from 0.
struct Head {
  const Operation* operation = nullptr;
  std::int64_t batch = 0;
  std::int64_t kv_head = 0;
  std::int64_t first_query = 0;
  std::int64_t query_len = 0;
  std::int64_t first_key = 0;
  std::int64_t key_len = 0;
  const std::int32_t* pages = nullptr;  ///< Null unless the keys lie in pages.
  std::int64_t page_tokens = 0;

  std::int64_t group() const { return operation->shape.heads / operation->shape.kv_heads; }
  std::int64_t rows() const { return query_len * group(); }

  /// A row's query head, and its position among the keys.
  std::int64_t head_of(std::int64_t row) const { return kv_head * group() + row % group(); }
  std::int64_t position_of(std::int64_t row) const { return row / group() + key_len - query_len; }

  KeyRange keys_of(std::int64_t row) const {
    return visible_keys(operation->mask, {.query_len = query_len, .key_len = key_len},
                        row / group());
  }

  /// Where a row lies in a tensor shaped like `q` or `out`.
  template <typename Void>
  Void* row_in(const Placed<Void>& tensor, std::int64_t row) const {
    return at(tensor, batch, head_of(row), first_query + row / group());
  }

  /// Where a row's element for `key` lies in a tensor shaped like the bias.
  template <typename Void>
  Void* pair_in(const Placed<Void>& tensor, std::int64_t row, std::int64_t key) const {
    return at(tensor, batch, head_of(row), first_query + row / group(), first_key + key);
  }

  std::int64_t row_in_lse(std::int64_t row) const {
    const Shape& shape = operation->shape;
    const std::int64_t head = batch * shape.heads + head_of(row);
    return head * shape.query_len + first_query + row / group();
  }

  /// Where a key lies in a tensor shaped like `k` or `v`.
  template <typename Void>
  Void* key_in(const Placed<Void>& tensor, std::int64_t key) const {
    return pages == nullptr ? at(tensor, batch, kv_head, first_key + key)
                            : at(tensor, pages[key / page_tokens], kv_head, key % page_tokens);
  }

  /// Where the scale of an int8 key or value lies; these are always in pages.
  const float* scale_in(const Placed<const void>& tensor, std::int64_t key) const {
    const Strides& by = tensor.scale_strides;
    return tensor.scales + pages[key / page_tokens] * by.batch + kv_head * by.head +
           key % page_tokens * by.token;
  }

 private:
  template <typename Void>
  static Void* at(const Placed<Void>& tensor, std::int64_t outer, std::int64_t head,
                  std::int64_t token, std::int64_t channel = 0) {
    using Byte = std::conditional_t<std::is_const_v<Void>, const std::byte, std::byte>;
    const Strides& by = tensor.strides;
    return static_cast<Byte*>(tensor.data) +
           (outer * by.batch + head * by.head + token * by.token + channel) * size_of(tensor.dtype);
  }
};

/// The rows [begin, end) of a head.
struct Block {
  const Head* head = nullptr;
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }

  /// The keys that at least one row sees.
  KeyRange seen_by_any() const {
    if (size() == 0) return {};
    return {head->keys_of(begin).begin, head->keys_of(end - 1).end};
  }

  /// The keys that all rows see; there must be a row.
  KeyRange seen_by_all() const { return intersect(head->keys_of(begin), head->keys_of(end - 1)); }
};

}  // namespace flopgate::attention::detail
