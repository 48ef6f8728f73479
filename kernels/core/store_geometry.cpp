#include "core/store_geometry.hpp"

#include <cstddef>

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
  // Refuses a block that is too large to address.
  dense_strides({"the store", 1, shape.pages * layout.layers, shape.kv_heads * shape.page_tokens,
                 shape.head_dim + shape.value_dim});
}

std::int64_t StoreGeometry::page_bytes() const {
  const PoolShape& shape = layout_.shape;
  return layout_.layers * shape.kv_heads * shape.page_tokens * (shape.head_dim + shape.value_dim) *
         size_of(layout_.dtype);
}

PagePool StoreGeometry::pool(const void* memory, std::int64_t layer) const {
  check_range("layer", layer, 0, layout_.layers - 1);
  const PoolShape& shape = layout_.shape;
  const std::int64_t element = size_of(layout_.dtype);
  const auto view = [&](std::int64_t offset, std::int64_t channels) {
    return InputView{static_cast<const std::byte*>(memory) + offset,
                     static_cast<std::size_t>((bytes() - offset) / element), layout_.dtype,
                     Strides{page_bytes() / element, shape.page_tokens * channels, channels}};
  };
  const std::int64_t keys = layer * (page_bytes() / layout_.layers);
  const std::int64_t values = keys + shape.kv_heads * shape.page_tokens * shape.head_dim * element;
  return {shape, view(keys, shape.head_dim), view(values, shape.value_dim)};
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
  return {views.input(k, {"k", batch, shape.kv_heads, tokens, shape.head_dim}),
          views.input(v, {"v", batch, shape.kv_heads, tokens, shape.value_dim})};
}

void StoreGeometry::check_pages(std::span<const std::int32_t> pages) const {
  for (const std::int32_t page : pages) check_range("a page", page, 0, layout_.shape.pages - 1);
}

}  // namespace flopgate::attention::detail
