// What a cache knows of one request.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "flopgate/kv_cache.hpp"

namespace flopgate::attention::detail {

struct Request {
  std::uint64_t scope = 0;
  std::vector<Token> tokens;
  std::vector<std::int64_t> written;  ///< Tokens in each layer.
  std::vector<std::int32_t> pages;    ///< Empty while it is offloaded.
  /// One for each leading page that is in the prefix index; see `KvCache::State::stamps`.
  std::vector<std::uint64_t> stamps;
  std::unique_ptr<SavedPages> saved;  ///< Null unless it is offloaded.
};

}  // namespace flopgate::attention::detail
