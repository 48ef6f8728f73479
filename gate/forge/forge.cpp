#include "forge/forge.hpp"

#include <array>

#include "forge/github/github.hpp"

namespace flopgate {

const Forge& current_forge() {
  static const std::array all = {
      &github(),
  };
  const auto* current = std::ranges::find_if(all, &Forge::is_current);
  return current == all.end() ? *all.front() : **current;
}

std::string parse_comment_key(std::string_view text) {
  constexpr std::size_t kLongestKey = 64;
  if (!is_plain(text, "-_.+") || text.empty() || text.size() > kLongestKey) {
    throw Error("a key has 1 to {} letters, digits and any of - _ . +", kLongestKey);
  }
  return std::string(text);
}

bool is_plain(std::string_view text, std::string_view others) {
  return std::ranges::all_of(text, [&](const char& c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || contains(others, {&c, 1});
  });
}

}  // namespace flopgate
