#include <sys/mman.h>

#include <array>
#include <cstddef>
#include <cstring>
#include <new>

#include "core/quantize.hpp"
#include "core/refusal.hpp"
#include "core/store_geometry.hpp"
#include "flopgate/page_store.hpp"

namespace flopgate::attention {
namespace {

/// Uninitialised bytes, on huge pages if the system grants them: pages are read in no order, and
/// would otherwise each miss the TLB. A small block is not worth the addresses that this takes.
class Block {
 public:
  explicit Block(std::int64_t bytes)
      : alignment_(static_cast<std::align_val_t>(bytes < kHugePage ? kCacheLine : kHugePage)),
        data_(static_cast<std::byte*>(::operator new(bytes, alignment_))) {
    if (bytes >= kHugePage) madvise(data_, bytes, MADV_HUGEPAGE);
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() { ::operator delete(data_, alignment_); }

  std::byte* data() const { return data_; }

 private:
  static constexpr std::int64_t kCacheLine = 64;
  static constexpr std::int64_t kHugePage = 2 << 20;
  std::align_val_t alignment_;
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
    scatter(source.k, target.k, target.k_scales, target.shape.head_dim, slots);
    if (layout().latent) return;
    scatter(source.v, target.v, target.v_scales, target.shape.value_dim, slots);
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

  void copy(std::int32_t from, std::int32_t to) override {
    geometry_.check_pages(std::array{from, to});
    const std::int64_t bytes = geometry_.page_bytes();
    std::memmove(block_.data() + to * bytes, block_.data() + from * bytes, bytes);
  }

 private:
  void scatter(const detail::Placed<const void>& source, const InputView& rows,
               const InputView& scales, std::int64_t channels,
               std::span<const std::int64_t> slots) const {
    const PoolShape shape = layout().shape;
    const std::int64_t element = size_of(source.dtype);
    for (std::int64_t token = 0; token < std::ssize(slots); ++token) {
      const std::int64_t page = slots[token] / shape.page_tokens;
      const std::int64_t slot = slots[token] % shape.page_tokens;
      for (std::int64_t head = 0; head < shape.kv_heads; ++head) {
        const auto place_in = [&](const InputView& view) -> void* {
          const Strides& by = *view.strides;
          return static_cast<std::byte*>(const_cast<void*>(view.data)) +
                 (page * by.batch + head * by.head + slot * by.token) * size_of(view.dtype);
        };
        const auto* const from =
            static_cast<const std::byte*>(source.data) +
            (token * source.strides.token + head * source.strides.head) * element;
        if (rows.dtype == DType::int8) {
          *static_cast<float*>(place_in(scales)) = detail::quantize(
              source.dtype, from, std::span(static_cast<std::int8_t*>(place_in(rows)), channels));
        } else {
          // The source may be a view of the pool.
          std::memmove(place_in(rows), from, channels * element);
        }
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
