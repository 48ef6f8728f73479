#include "core/prefix_index.hpp"

#include "support/catch.hpp"

namespace flopgate::attention::detail {
namespace {

TEST_CASE("colliding hashes share nothing") {
  using Pages = std::vector<std::int32_t>;
  PrefixIndex index([](std::uint64_t, std::span<const Token>) { return std::uint64_t{0}; });
  const std::vector<Token> a{1, 2}, b{3, 4}, c{5, 6};
  const Prefix start = Prefix::empty(0);
  index.insert(0, start, a);
  index.insert(1, start, b);
  index.insert(2, index.through(0), c);

  CHECK(index.find(start, a) == Pages{0});
  CHECK(index.find(index.through(0), c) == Pages{2});
  CHECK(index.find(start, c).empty());
  CHECK(index.find(index.through(1), c).empty());
  CHECK(index.find(Prefix::empty(1), a).empty());

  // A page that is used again does not inherit what followed it.
  index.erase(0);
  index.insert(0, start, c);
  CHECK(index.find(index.through(0), c).empty());
  CHECK(index.find(start, b) == Pages{1});
}

}  // namespace
}  // namespace flopgate::attention::detail
