// What a cache knows of one request.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/prefix_index.hpp"
#include "flopgate/kv_cache.hpp"

namespace flopgate::attention::detail {

struct Request {
  std::vector<Token> tokens;
  std::vector<std::int64_t> written;  ///< Tokens in each layer.
  std::vector<std::int32_t> pages;    ///< Empty while it is offloaded.
  /// One for each leading page that is in the prefix index; see `KvCache::State::stamps`.
  std::vector<std::uint64_t> stamps;
  std::unique_ptr<SavedPages> saved;  ///< Null unless it is offloaded.
  std::int64_t dropped = 0;  ///< Leading pages that it gave up; `pages` lists them as kDroppedPage.
  Prefix base;               ///< Its scope and those pages.

  /// The pages that it holds before the one at `end`.
  std::span<const std::int32_t> held_before(std::int64_t end) const {
    return std::span(pages).subspan(dropped, end - dropped);
  }
};

}  // namespace flopgate::attention::detail
