// The memory behind a KV cache. The cache itself only decides which pages hold what.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "flopgate/paged.hpp"

namespace flopgate::attention {

struct StoreLayout {
  PoolShape shape = {};
  DType dtype = DType::f32;
  std::int64_t layers = 1;  ///< A page holds its tokens' keys and values for every layer.
  /// Keeps each key and value of `dtype` as int8 with a scale. An element is then off by at most
  /// 1/253 of the largest magnitude in its row, and a row that is not finite becomes NaN. Prefill
  /// rounds what is stored to `dtype`. For a 16-bit `dtype`, decoding may multiply in integers,
  /// with queries and weights rounded to 16 bits.
  bool quantized = false;
  /// Keeps the keys alone: a value is the first `value_dim` channels of its key, as in multi-head
  /// latent attention. Writes take an empty `v`.
  bool latent = false;
};

/// Copies of pages in the host tier. Only the store that made them can restore them.
class SavedPages {
 public:
  virtual ~SavedPages() = default;
};

/// A call with a layer, slot, page or view that does not fit throws std::invalid_argument.
class PageStore {
 public:
  virtual ~PageStore() = default;

  virtual const StoreLayout& layout() const = 0;

  /// What `forward_paged` reads for one layer.
  virtual PagePool pool(std::int64_t layer) const = 0;

  /// Copies token t of `k` and `v`, each [1][kv_heads][slots.size()][channels] and in the same kind
  /// of memory as the pool, to slots[t], which is page * page_tokens + the token's place in it.
  virtual void write(std::int64_t layer, std::span<const std::int64_t> slots, const InputView& k,
                     const InputView& v) = 0;

  /// Copies whole pages to the host tier, in one transfer.
  virtual std::unique_ptr<SavedPages> save(std::span<const std::int32_t> pages) = 0;

  /// Copies saved pages back in their order, in one transfer, into as many `pages`.
  virtual void restore(const SavedPages& saved, std::span<const std::int32_t> pages) = 0;

  /// Copies a whole page within the pool. By default it goes through the host tier.
  virtual void copy(std::int32_t from, std::int32_t to);
};

/// A store in the CPU's memory.
std::unique_ptr<PageStore> make_page_store(const StoreLayout& layout);

}  // namespace flopgate::attention
