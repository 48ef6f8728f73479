// Which pages are held, cached or free. It knows nothing of what they store.
#pragma once

#include <cstdint>
#include <list>
#include <span>
#include <vector>

#include "core/prefix_index.hpp"

namespace flopgate::attention::detail {

class PageAllocator {
 public:
  explicit PageAllocator(std::int64_t pages);

  /// Holds the `shared` pages and then `fresh` unused ones, and adds them all to `pages`; or, if
  /// that does not fit, does nothing. Free pages go first, then those cached for longest.
  [[nodiscard]] bool acquire(std::span<const std::int32_t> shared, std::int64_t fresh,
                             std::vector<std::int32_t>& pages);

  /// Lets go of a request's pages, last first, so that a prefix is evicted from its end.
  void release(std::span<const std::int32_t> pages);

  bool is_held(std::int32_t page) const { return pages_[page].holders > 0; }
  bool is_shared(std::int32_t page) const { return pages_[page].holders > 1; }

  /// The pages that nobody holds.
  std::int64_t room() const { return std::ssize(free_) + std::ssize(cached_); }

  /// Holds one unused page, for which there must be room.
  std::int32_t take();

  /// A page in the index is cached, not freed, when its last holder lets go.
  PrefixIndex& index() { return index_; }

  CacheUsage usage() const;

 private:
  struct Page {
    std::int64_t holders = 0;
    std::list<std::int32_t>::iterator place_in_cached;
  };

  void cache(std::int32_t page);
  void evict(std::int32_t page);

  std::vector<Page> pages_;
  std::vector<std::int32_t> free_;
  std::list<std::int32_t> cached_;  ///< Least recently used first.
  PrefixIndex index_;
};

}  // namespace flopgate::attention::detail
