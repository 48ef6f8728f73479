// Calls whose arguments are known to be sound, whichever processor runs them. Checking reads the
// offsets and page tables but no tensor, so tensors may lie on a device.
#pragma once

#include <cstdint>
#include <span>

#include "flopgate/attention.hpp"
#include "flopgate/paged.hpp"

namespace flopgate::attention::detail {

/// A view with its strides worked out.
template <typename Void>
struct Placed {
  Void* data = nullptr;
  Strides strides;
  DType dtype = DType::f32;
  const float* scales = nullptr;  ///< One for each row of int8 keys or values.
  Strides scale_strides;
};

/// What is unused is null, or 0.
struct CheckedModifiers {
  float soft_cap = 0;
  const float* sinks = nullptr;
  const float* alibi_slopes = nullptr;
  Placed<const void> bias, visible;
  std::int64_t block_queries = 1;
  std::int64_t block_keys = 1;
};

/// What is computed, whichever way and wherever the keys lie.
struct Operation {
  Shape shape;
  DType dtype = DType::f32;
  Mask mask;
  float scale = 1;
  Packing packing;
  CheckedModifiers modifiers;

  /// What multiplies q.k: it gives the score, or the argument of a soft cap's tanh.
  float product_scale() const {
    return modifiers.soft_cap == 0 ? scale : scale / modifiers.soft_cap;
  }

  /// Whether a tensor has a say in each pair's score.
  bool has_pair_terms() const {
    return modifiers.bias.data != nullptr || modifiers.visible.data != nullptr;
  }
};

struct CheckedForward {
  Operation operation;
  Placed<const void> q, k, v;
  Placed<void> out;
  float* lse = nullptr;  ///< Null if it is not wanted.
};

struct CheckedBackward {
  Operation operation;
  Placed<const void> q, k, v, out, d_out;
  const float* lse = nullptr;
  Placed<void> d_q, d_k, d_v;
  float* d_sinks = nullptr;  ///< Null if it is not wanted, like the data of `d_bias`.
  Placed<void> d_bias;
};

struct CheckedPaged {
  /// The shape's `key_len` is the longest request's; the batch axis of `k` and `v` counts pages.
  CheckedForward call;
  PageTable table;
  std::span<const std::int32_t> query_offsets;  ///< Empty unless the batch is ragged.
  std::int64_t pages = 0;
  std::int64_t page_tokens = 0;

  std::int64_t requests() const { return std::ssize(table.last_page_len); }

  std::int64_t query_len(std::int64_t request) const {
    return query_offsets.empty() ? call.operation.shape.query_len
                                 : query_offsets[request + 1] - query_offsets[request];
  }

  std::int64_t key_len(std::int64_t request) const {
    const std::int64_t count = table.indptr[request + 1] - table.indptr[request];
    return count == 0 ? 0 : (count - 1) * page_tokens + table.last_page_len[request];
  }
};

/// Each throws std::invalid_argument, naming the argument at fault.
CheckedForward check(const ForwardArgs& args);
CheckedBackward check(const BackwardArgs& args);
CheckedPaged check(const PagedArgs& args);

}  // namespace flopgate::attention::detail
