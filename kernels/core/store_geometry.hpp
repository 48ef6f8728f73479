// Where things lie in a page store's one block of memory, and the checks of its calls.
//
// A page is contiguous, so that it moves in one piece: for each layer its keys
// [kv_heads][page_tokens][head_dim], then its values, then the scales of both if it is quantized.
#pragma once

#include <cstdint>
#include <span>

#include "core/checked.hpp"
#include "flopgate/page_store.hpp"

namespace flopgate::attention::detail {

struct CheckedWrite {
  Placed<const void> k, v;
};

/// Whatever does not fit the layout throws std::invalid_argument.
class StoreGeometry {
 public:
  explicit StoreGeometry(const StoreLayout& layout);

  const StoreLayout& layout() const { return layout_; }
  std::int64_t page_bytes() const;
  std::int64_t bytes() const { return page_bytes() * layout_.shape.pages; }

  /// One layer's views, with strides, of the block at `memory`.
  PagePool pool(const void* memory, std::int64_t layer) const;

  CheckedWrite check_write(std::span<const std::int64_t> slots, const InputView& k,
                           const InputView& v) const;
  /// `k` and `v` as [batch][kv_heads][tokens][channels].
  CheckedWrite check_tokens(std::int64_t batch, std::int64_t tokens, const InputView& k,
                            const InputView& v) const;
  void check_pages(std::span<const std::int32_t> pages) const;

 private:
  static constexpr std::int64_t kLineBytes = 64;

  DType stored_dtype() const { return layout_.quantized ? DType::int8 : layout_.dtype; }

  /// Of one layer of a page: the number of keys, and the bytes of its keys and values.
  std::int64_t rows() const { return layout_.shape.kv_heads * layout_.shape.page_tokens; }
  std::int64_t rows_bytes() const;

  StoreLayout layout_;
};

}  // namespace flopgate::attention::detail
