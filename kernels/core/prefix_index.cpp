#include "core/prefix_index.hpp"

#include <algorithm>
#include <string_view>

namespace flopgate::attention::detail {

std::uint64_t chained_hash(std::uint64_t parent, std::span<const Token> tokens) {
  constexpr std::uint64_t kOddMultiplier = 0x9E3779B97F4A7C15;
  const std::string_view bytes(reinterpret_cast<const char*>(tokens.data()), tokens.size_bytes());
  return parent * kOddMultiplier + std::hash<std::string_view>()(bytes);
}

std::vector<std::int32_t> PrefixIndex::find(const Prefix& parent,
                                            std::span<const Token> tokens) const {
  std::vector<std::int32_t> pages;
  const auto [first, last] = pages_by_hash_.equal_range(hash_(parent.hash, tokens));
  for (auto hit = first; hit != last; ++hit) {
    const Entry& entry = entries_.at(hit->second);
    if (entry.parent == parent && std::ranges::equal(entry.tokens, tokens)) {
      pages.push_back(hit->second);
    }
  }
  return pages;
}

void PrefixIndex::insert(std::int32_t page, const Prefix& parent, std::span<const Token> tokens) {
  const std::vector<std::int32_t> same = find(parent, tokens);
  const Prefix prefix =
      same.empty() ? Prefix{hash_(parent.hash, tokens), ++last_id_} : through(same.front());
  entries_.emplace(page, Entry{parent, prefix, {tokens.begin(), tokens.end()}});
  pages_by_hash_.emplace(prefix.hash, page);
}

void PrefixIndex::erase(std::int32_t page) {
  const auto [first, last] = pages_by_hash_.equal_range(through(page).hash);
  pages_by_hash_.erase(std::find_if(first, last, [&](auto& hit) { return hit.second == page; }));
  entries_.erase(page);
}

}  // namespace flopgate::attention::detail
