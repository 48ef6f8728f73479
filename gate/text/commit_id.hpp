#pragma once

#include <string_view>

namespace flopgate {

/// Whether it is a whole SHA-1 or SHA-256 id, as git prints it.
inline bool is_commit_id(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace flopgate
