#include <sys/mman.h>

#include <cstddef>
#include <cstring>
#include <new>

#include "core/refusal.hpp"
#include "core/store_geometry.hpp"
#include "flopgate/page_store.hpp"

namespace flopgate::attention {
namespace {

/// Uninitialised bytes, on huge pages if the system grants them: pages are read in no order, and
/// would otherwise each miss the TLB.
class Block {
 public:
  explicit Block(std::int64_t bytes)
      : data_(static_cast<std::byte*>(::operator new(bytes, kHugePage))) {
    madvise(data_, bytes, MADV_HUGEPAGE);
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { ::operator delete(data_, kHugePage); }

  std::byte* data() const { return data_; }

 private:
  static constexpr std::align_val_t kHugePage{2 << 20};
  std::byte* data_;
};

struct CpuSavedPages final : SavedPages {
  CpuSavedPages(const PageStore* maker, std::int64_t pages, std::int64_t page_bytes)
      : store(maker), count(pages), block(pages * page_bytes) {}

  const PageStore* store;
  std::int64_t count;
  Block block;
};

class CpuPageStore final : public PageStore {
 public:
  explicit CpuPageStore(const StoreLayout& layout) : geometry_(layout), block_(geometry_.bytes()) {}

  const StoreLayout& layout() const override { return geometry_.layout(); }

  PagePool pool(std::int64_t layer) const override { return geometry_.pool(block_.data(), layer); }

  void write(std::int64_t layer, std::span<const std::int64_t> slots, const InputView& k,
             const InputView& v) override {
    const PagePool target = pool(layer);
    const detail::CheckedWrite source = geometry_.check_write(slots, k, v);
    scatter(source.k, target.k, target.shape.head_dim, slots);
    scatter(source.v, target.v, target.shape.value_dim, slots);
  }

  std::unique_ptr<SavedPages> save(std::span<const std::int32_t> pages) override {
    geometry_.check_pages(pages);
    const std::int64_t bytes = geometry_.page_bytes();
    auto saved = std::make_unique<CpuSavedPages>(this, std::ssize(pages), bytes);
    for (std::int64_t i = 0; i < saved->count; ++i) {
      std::memcpy(saved->block.data() + i * bytes, block_.data() + pages[i] * bytes, bytes);
    }
    return saved;
  }

  void restore(const SavedPages& saved, std::span<const std::int32_t> pages) override {
    const auto* const own = dynamic_cast<const CpuSavedPages*>(&saved);
    if (own == nullptr || own->store != this) detail::refuse("another store saved these pages");
    detail::check_range("the number of pages to restore", std::ssize(pages), own->count,
                        own->count);
    geometry_.check_pages(pages);
    const std::int64_t bytes = geometry_.page_bytes();
    for (std::int64_t i = 0; i < own->count; ++i) {
      std::memcpy(block_.data() + pages[i] * bytes, own->block.data() + i * bytes, bytes);
    }
  }

 private:
  void scatter(const detail::Placed<const void>& source, const InputView& target,
               std::int64_t channels, std::span<const std::int64_t> slots) const {
    const PoolShape& shape = layout().shape;
    const std::int64_t element = size_of(layout().dtype);
    const auto* const from = static_cast<const std::byte*>(source.data);
    auto* const to = static_cast<std::byte*>(const_cast<void*>(target.data));
    const Strides strides = *target.strides;
    for (std::int64_t token = 0; token < std::ssize(slots); ++token) {
      const std::int64_t slot = slots[token] / shape.page_tokens * strides.batch +
                                slots[token] % shape.page_tokens * strides.token;
      for (std::int64_t head = 0; head < shape.kv_heads; ++head) {
        // The source may be a view of the pool.
        std::memmove(to + (slot + head * strides.head) * element,
                     from + (token * source.strides.token + head * source.strides.head) * element,
                     channels * element);
      }
    }
  }

  detail::StoreGeometry geometry_;
  Block block_;
};

}  // namespace

std::unique_ptr<PageStore> make_page_store(const StoreLayout& layout) {
  return std::make_unique<CpuPageStore>(layout);
}

}  // namespace flopgate::attention
