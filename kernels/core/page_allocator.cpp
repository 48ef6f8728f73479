#include "core/page_allocator.hpp"

#include <algorithm>
#include <numeric>

namespace flopgate::attention::detail {

PageAllocator::PageAllocator(std::int64_t pages) : pages_(pages), free_(pages) {
  std::iota(free_.rbegin(), free_.rend(), 0);
}

bool PageAllocator::acquire(std::span<const std::int32_t> shared, std::int64_t fresh,
                            std::vector<std::int32_t>& pages) {
  const auto revived = std::ranges::count_if(shared, [&](auto page) { return !is_held(page); });
  if (revived + fresh > room()) return false;

  for (const std::int32_t page : shared) {
    pages.push_back(page);
    if (pages_[page].holders++ == 0) cached_.erase(pages_[page].place_in_cached);
  }
  for (std::int64_t i = 0; i < fresh; ++i) pages.push_back(take());
  return true;
}

std::int32_t PageAllocator::take() {
  if (free_.empty()) evict(cached_.front());
  const std::int32_t page = free_.back();
  free_.pop_back();
  pages_[page].holders = 1;
  return page;
}

void PageAllocator::release(std::span<const std::int32_t> pages) {
  std::for_each(pages.rbegin(), pages.rend(), [&](std::int32_t page) {
    if (--pages_[page].holders > 0) return;
    if (index_.contains(page)) {
      cache(page);
    } else {
      free_.push_back(page);
    }
  });
}

CacheUsage PageAllocator::usage() const {
  return {.held_pages = std::ssize(pages_) - std::ssize(cached_) - std::ssize(free_),
          .cached_pages = std::ssize(cached_),
          .free_pages = std::ssize(free_)};
}

void PageAllocator::cache(std::int32_t page) {
  // Each repeat of a prompt writes its last page anew; those copies must not fill the pool.
  for (const std::int32_t twin : index_.twins(page)) {
    if (twin != page && !is_held(twin)) evict(twin);
  }
  pages_[page].place_in_cached = cached_.insert(cached_.end(), page);
}

void PageAllocator::evict(std::int32_t page) {
  index_.erase(page);
  cached_.erase(pages_[page].place_in_cached);
  free_.push_back(page);
}

}  // namespace flopgate::attention::detail
