// Finds the pages that continue a prefix with given tokens.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "flopgate/kv_cache.hpp"

namespace flopgate::attention::detail {

/// A run of full pages from the start of a request. Equal prefixes have equal scopes and tokens:
/// the hash only narrows the search, and an id is given out after comparing tokens.
struct Prefix {
  std::uint64_t hash = 0;
  std::uint64_t id = 0;

  static Prefix empty(std::uint64_t scope) { return {.hash = scope}; }
  bool operator==(const Prefix&) const = default;
};

std::uint64_t chained_hash(std::uint64_t parent, std::span<const Token> tokens);

class PrefixIndex {
 public:
  explicit PrefixIndex(decltype(&chained_hash) hash = chained_hash) : hash_(hash) {}

  /// There are several when requests wrote the same tokens side by side.
  std::vector<std::int32_t> find(const Prefix& parent, std::span<const Token> tokens) const;

  /// The pages with the same prefix as `page`, itself included.
  std::vector<std::int32_t> twins(std::int32_t page) const {
    return find(entries_.at(page).parent, entries_.at(page).tokens);
  }

  void insert(std::int32_t page, const Prefix& parent, std::span<const Token> tokens);
  void erase(std::int32_t page);
  bool contains(std::int32_t page) const { return entries_.contains(page); }

  /// The prefix that ends with `page`.
  const Prefix& through(std::int32_t page) const { return entries_.at(page).prefix; }

 private:
  struct Entry {
    Prefix parent;
    Prefix prefix;
    std::vector<Token> tokens;
  };

  decltype(&chained_hash) hash_;
  std::unordered_map<std::int32_t, Entry> entries_;
  std::unordered_multimap<std::uint64_t, std::int32_t> pages_by_hash_;
  std::uint64_t last_id_ = 0;
};

}  // namespace flopgate::attention::detail
