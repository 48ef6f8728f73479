#include "core/checked.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "core/key_range.hpp"
#include "core/lists.hpp"
#include "core/refusal.hpp"
#include "core/view_checker.hpp"

namespace flopgate::attention::detail {
namespace {

// OpenMP ends the process when it cannot start a thread, so absurd counts are refused.
constexpr std::int64_t kMaxThreads = 4096;

void check_shape(const Shape& shape) {
  check_range("batch", shape.batch, 0, kMaxExtent);
  check_range("heads", shape.heads, 1, kMaxExtent);
  check_range("kv_heads", shape.kv_heads, 1, kMaxExtent);
  check_range("query_len", shape.query_len, 0, kMaxExtent);
  check_range("key_len", shape.key_len, 0, kMaxExtent);
  check_range("head_dim", shape.head_dim, 1, kMaxExtent);
  check_range("value_dim", shape.value_dim, 1, kMaxExtent);
  if (shape.heads % shape.kv_heads != 0) {
    refuse("heads (" + std::to_string(shape.heads) + ") must be a multiple of kv_heads (" +
           std::to_string(shape.kv_heads) + ")");
  }
}

void check_mask(const Mask& mask) {
  switch (mask.kind) {
    case MaskKind::none:
    case MaskKind::causal:
      if (mask.size != 0) refuse("only window and chunked masks have a size");
      return;
    case MaskKind::window:
    case MaskKind::chunked:
      check_range("the mask's size", mask.size, 1, kMaxInt64);
      return;
  }
  refuse("the mask's kind is unknown");
}

void check_packing(const Packing& packing, const Shape& shape) {
  if (packing.query_offsets.size() != packing.key_offsets.size()) {
    refuse("query_offsets has " + std::to_string(packing.query_offsets.size()) +
           " entries, but key_offsets has " + std::to_string(packing.key_offsets.size()));
  }
  if (packing.query_offsets.empty()) return;
  check_range("the batch of packed sequences", shape.batch, 1, 1);
  check_offsets("query_offsets", packing.query_offsets, shape.query_len);
  check_offsets("key_offsets", packing.key_offsets, shape.key_len);
}

void check_table(const PageTable& table, const PoolShape& pool) {
  const std::size_t requests = table.last_page_len.size();
  if (requests > 0 || !table.indptr.empty())
    check_bounds_of("indptr", table.indptr, requests, "last_page_len");
  check_ascending("indptr", table.indptr, std::ssize(table.indices));
  for (std::size_t request = 0; request < requests; ++request) {
    const std::int32_t begin = table.indptr[request];
    const std::int32_t end = table.indptr[request + 1];
    const std::int64_t any = begin < end ? 1 : 0;
    check_element("last_page_len", table.last_page_len, request, any, any * pool.page_tokens);
  }
}

/// A page may be dropped only if it lies before every key that its request sees.
void check_indices(const CheckedPaged& paged, const Mask& mask) {
  const PageTable& table = paged.table;
  for (std::int64_t request = 0; request < paged.requests(); ++request) {
    const Shape shape{.query_len = paged.query_len(request), .key_len = paged.key_len(request)};
    const std::int64_t hidden =
        shape.query_len == 0 ? kMaxInt64 : visible_keys(mask, shape, 0).begin / paged.page_tokens;
    for (std::int32_t i = table.indptr[request]; i < table.indptr[request + 1]; ++i) {
      if (table.indices[i] != kDroppedPage) {
        check_element("indices", table.indices, i, 0, paged.pages - 1);
      } else if (i - table.indptr[request] >= hidden) {
        refuse("indices[" + std::to_string(i) +
               "] is -1, but must be at least 0: the mask shows keys of that dropped page");
      }
    }
  }
}

template <typename Args>
Operation check_operation(const Args& args, const Shape& shape, const Packing& packing) {
  check_shape(shape);
  check_mask(args.mask);
  check_packing(packing, shape);
  check_range("threads", args.threads, 0, kMaxThreads);
  const float scale = args.scale.value_or(1 / std::sqrt(static_cast<float>(shape.head_dim)));
  if (!std::isfinite(scale)) refuse("scale must be finite");
  return {shape, args.q.dtype, args.mask, scale, packing};
}

ViewChecker checker_for(const Operation& operation) {
  ViewChecker views(operation.dtype, "q");
  views.list(operation.packing.query_offsets, "query_offsets");
  views.list(operation.packing.key_offsets, "key_offsets");
  return views;
}

Extents per_query(std::string_view name, const Shape& shape, std::int64_t channels) {
  return {name, shape.batch, shape.heads, shape.query_len, channels};
}

Extents per_key(std::string_view name, const Shape& shape, std::int64_t channels) {
  return {name, shape.batch, shape.kv_heads, shape.key_len, channels};
}

Extents per_head(std::string_view name, const Shape& shape) {
  return {name, 1, shape.heads, 1, 1};
}

float check_soft_cap(std::optional<float> soft_cap, float scale) {
  if (!soft_cap) return 0;
  if (!std::isfinite(*soft_cap) || *soft_cap <= 0) refuse("soft_cap must be positive and finite");
  if (!std::isfinite(scale / *soft_cap)) refuse("soft_cap is too small for the scale");
  return *soft_cap;
}

Placed<const void> place_block_mask(ViewChecker& views, const BlockMask& mask, const Shape& shape) {
  check_range("block_queries", mask.block_queries, 1, kMaxExtent);
  check_range("block_keys", mask.block_keys, 1, kMaxExtent);
  if (mask.entries.empty()) return {};
  return views.input(
      {mask.entries.data(), mask.entries.size(), DType::int8, mask.strides},
      {"visible", shape.batch, shape.heads, divide_up(shape.query_len, mask.block_queries),
       divide_up(shape.key_len, mask.block_keys)},
      DType::int8);
}

Operation with_modifiers(ViewChecker& views, Operation operation, const Modifiers& given) {
  const Shape& shape = operation.shape;
  CheckedModifiers& checked = operation.modifiers;
  checked.soft_cap = check_soft_cap(given.soft_cap, operation.scale);
  if (!given.sinks.empty()) checked.sinks = views.input(given.sinks, per_head("sinks", shape));
  if (!given.alibi_slopes.empty()) {
    checked.alibi_slopes = views.input(given.alibi_slopes, per_head("alibi_slopes", shape));
  }
  if (is_given(given.bias)) {
    const Extents bias = per_query("bias", shape, shape.key_len);
    checked.bias = given.bias.dtype == DType::f32 ? views.input(given.bias, bias, DType::f32)
                                                  : views.input(given.bias, bias);
  }
  checked.visible = place_block_mask(views, given.visible, shape);
  checked.block_queries = given.visible.block_queries;
  checked.block_keys = given.visible.block_keys;
  return operation;
}

/// A pool's keys or values, with their scales if the pool is `quantized`.
Placed<const void> place_pages(ViewChecker& views, bool quantized, const InputView& rows,
                               const Extents& tensor, const InputView& scales,
                               std::string_view scales_name) {
  if (!quantized) {
    if (is_given(scales)) refuse(std::string(scales_name) + " is only for a pool of int8");
    return views.input(rows, tensor);
  }
  Placed<const void> placed = views.input(rows, tensor, DType::int8);
  const Placed<const void> factors =
      views.input(scales, {scales_name, tensor.batch, tensor.heads, tensor.tokens, 1}, DType::f32);
  placed.scales = static_cast<const float*>(factors.data);
  placed.scale_strides = factors.strides;
  return placed;
}

/// `place_k` and `place_v` check their tensors, in their turn.
template <typename Args, typename PlaceK, typename PlaceV>
CheckedForward place_forward(ViewChecker& views, const Operation& operation, const Args& args,
                             const PlaceK& place_k, const PlaceV& place_v) {
  const Shape& shape = operation.shape;
  return {.operation = with_modifiers(views, operation, args.modifiers),
          .q = views.input(args.q, per_query("q", shape, shape.head_dim)),
          .k = place_k(per_key("k", shape, shape.head_dim)),
          .v = place_v(per_key("v", shape, shape.value_dim)),
          .out = views.output(args.out, per_query("out", shape, shape.value_dim)),
          .lse = args.lse.empty() ? nullptr : views.output(args.lse, per_query("lse", shape, 1))};
}

}  // namespace

CheckedForward check(const ForwardArgs& args) {
  const Operation operation = check_operation(args, args.shape, args.packing);
  ViewChecker views = checker_for(operation);
  return place_forward(
      views, operation, args, [&](const Extents& k) { return views.input(args.k, k); },
      [&](const Extents& v) { return views.input(args.v, v); });
}

CheckedBackward check(const BackwardArgs& args) {
  const Shape& shape = args.shape;
  const Operation operation = check_operation(args, shape, args.packing);
  ViewChecker views = checker_for(operation);
  CheckedBackward call{.operation = with_modifiers(views, operation, args.modifiers),
                       .q = views.input(args.q, per_query("q", shape, shape.head_dim)),
                       .k = views.input(args.k, per_key("k", shape, shape.head_dim)),
                       .v = views.input(args.v, per_key("v", shape, shape.value_dim)),
                       .out = views.input(args.out, per_query("out", shape, shape.value_dim)),
                       .d_out = views.input(args.d_out, per_query("d_out", shape, shape.value_dim)),
                       .lse = views.input(args.lse, per_query("lse", shape, 1)),
                       .d_q = views.output(args.d_q, per_query("d_q", shape, shape.head_dim)),
                       .d_k = views.output(args.d_k, per_key("d_k", shape, shape.head_dim)),
                       .d_v = views.output(args.d_v, per_key("d_v", shape, shape.value_dim))};
  if (!args.d_sinks.empty()) {
    if (args.modifiers.sinks.empty()) refuse("d_sinks needs sinks");
    call.d_sinks = views.output(args.d_sinks, per_head("d_sinks", shape));
  }
  if (is_given(args.d_bias)) {
    if (!is_given(args.modifiers.bias)) refuse("d_bias needs a bias");
    call.d_bias = views.output(args.d_bias, per_query("d_bias", shape, shape.key_len),
                               args.modifiers.bias.dtype);
  }
  return call;
}

CheckedPaged check(const PagedArgs& args) {
  const PoolShape& pool = args.pool.shape;
  check_range("pages", pool.pages, 0, kMaxExtent);
  check_range("page_tokens", pool.page_tokens, 1, kMaxExtent);
  check_table(args.table, pool);

  CheckedPaged paged{.table = args.table,
                     .query_offsets = args.query_offsets,
                     .pages = pool.pages,
                     .page_tokens = pool.page_tokens};
  const bool ragged = !args.query_offsets.empty();
  Shape shape{.batch = ragged ? 1 : paged.requests(),
              .heads = args.heads,
              .kv_heads = pool.kv_heads,
              .query_len = args.query_len,
              .head_dim = pool.head_dim,
              .value_dim = pool.value_dim};
  for (std::int64_t request = 0; request < paged.requests(); ++request) {
    shape.key_len = std::max(shape.key_len, paged.key_len(request));
  }
  const Operation operation = check_operation(args, shape, {});
  if (ragged) {
    check_bounds_of("query_offsets", args.query_offsets, paged.requests(), "last_page_len");
    check_offsets("query_offsets", args.query_offsets, args.query_len);
  }
  paged.call.operation = operation;
  check_indices(paged, args.mask);

  ViewChecker views = checker_for(operation);
  views.list(args.table.indptr, "indptr");
  views.list(args.table.indices, "indices");
  views.list(args.table.last_page_len, "last_page_len");
  views.list(args.query_offsets, "query_offsets");
  const bool quantized = args.pool.k.dtype == DType::int8;
  const auto in_pool = [&](const Extents& dense) {
    return Extents{dense.name, pool.pages, pool.kv_heads, pool.page_tokens, dense.channels};
  };
  paged.call = place_forward(
      views, operation, args,
      [&](const Extents& k) {
        return place_pages(views, quantized, args.pool.k, in_pool(k), args.pool.k_scales,
                           "k_scales");
      },
      [&](const Extents& v) {
        return place_pages(views, quantized, args.pool.v, in_pool(v), args.pool.v_scales,
                           "v_scales");
      });
  return paged;
}

}  // namespace flopgate::attention::detail
