#include "core/store_geometry.hpp"

#include <cstddef>
#include <tuple>
#include <utility>

#include "core/key_range.hpp"
#include "core/refusal.hpp"
#include "core/view_checker.hpp"

namespace flopgate::attention::detail {

StoreGeometry::StoreGeometry(const StoreLayout& layout) : layout_(layout) {
  const PoolShape& shape = layout.shape;
  check_range("pages", shape.pages, 1, kMaxExtent);
  check_range("page_tokens", shape.page_tokens, 1, kMaxExtent);
  check_range("kv_heads", shape.kv_heads, 1, kMaxExtent);
  check_range("head_dim", shape.head_dim, 1, kMaxExtent);
  check_range("value_dim", shape.value_dim, 1, kMaxExtent);
  check_range("layers", layout.layers, 1, kMaxExtent);
  if (name_of(layout.dtype).empty()) refuse("the store has an unknown dtype");
  if (layout.dtype == DType::int8) {
    refuse("the store's dtype is that of what is written to it: for int8 pages, set quantized");
  }
  if (layout.latent) check_range("a latent store's value_dim", shape.value_dim, 1, shape.head_dim);
  // Refuses a block that is too large to address.
  const std::int64_t spare = layout.quantized ? kLineBytes : 0;
  dense_strides({"the store", 1, shape.pages * layout.layers, shape.kv_heads * shape.page_tokens,
                 shape.head_dim + shape.value_dim + spare});
}

std::int64_t StoreGeometry::rows_bytes() const {
  const PoolShape& shape = layout_.shape;
  const std::int64_t channels = shape.head_dim + (layout_.latent ? 0 : shape.value_dim);
  const std::int64_t bytes = rows() * channels * size_of(stored_dtype());
  return layout_.quantized ? round_up(bytes, kLineBytes) : bytes;
}

std::int64_t StoreGeometry::page_bytes() const {
  const std::int64_t scales = layout_.quantized ? rows() * (layout_.latent ? 1 : 2) : 0;
  return layout_.layers * (rows_bytes() + round_up(scales * size_of(DType::f32), kLineBytes));
}

PagePool StoreGeometry::pool(const void* memory, std::int64_t layer) const {
  check_range("layer", layer, 0, layout_.layers - 1);
  const PoolShape& shape = layout_.shape;
  // The keys' view, and that of the values that follow them or, if latent, are part of them.
  const auto views = [&](std::int64_t offset, DType dtype, std::int64_t of_key,
                         std::int64_t of_value) {
    const std::int64_t element = size_of(dtype);
    const auto view = [&](std::int64_t at, std::int64_t channels) {
      return InputView{static_cast<const std::byte*>(memory) + at,
                       static_cast<std::size_t>((bytes() - at) / element), dtype,
                       Strides{page_bytes() / element, shape.page_tokens * channels, channels}};
    };
    const InputView keys = view(offset, of_key);
    return std::pair(keys,
                     layout_.latent ? keys : view(offset + rows() * of_key * element, of_value));
  };
  const std::int64_t start = layer * (page_bytes() / layout_.layers);
  PagePool made{shape};
  std::tie(made.k, made.v) = views(start, stored_dtype(), shape.head_dim, shape.value_dim);
  if (layout_.quantized) {
    std::tie(made.k_scales, made.v_scales) = views(start + rows_bytes(), DType::f32, 1, 1);
  }
  return made;
}

CheckedWrite StoreGeometry::check_write(std::span<const std::int64_t> slots, const InputView& k,
                                        const InputView& v) const {
  const PoolShape& shape = layout_.shape;
  for (const std::int64_t slot : slots) {
    check_range("a slot", slot, 0, shape.pages * shape.page_tokens - 1);
  }
  return check_tokens(1, std::ssize(slots), k, v);
}

CheckedWrite StoreGeometry::check_tokens(std::int64_t batch, std::int64_t tokens,
                                         const InputView& k, const InputView& v) const {
  const PoolShape& shape = layout_.shape;
  check_range("tokens", tokens, 0, kMaxExtent);
  ViewChecker views(layout_.dtype, "the store");
  const Placed<const void> keys =
      views.input(k, {"k", batch, shape.kv_heads, tokens, shape.head_dim});
  if (!layout_.latent) {
    return {keys, views.input(v, {"v", batch, shape.kv_heads, tokens, shape.value_dim})};
  }
  if (is_given(v)) refuse("a latent store takes its values from k, so v must be empty");
  return {keys};
}

void StoreGeometry::check_pages(std::span<const std::int32_t> pages) const {
  for (const std::int32_t page : pages) check_range("a page", page, 0, layout_.shape.pages - 1);
}

}  // namespace flopgate::attention::detail
