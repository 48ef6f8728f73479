// Which function of the head is which of the base, which of them differ, and layouts in which they
// lie alike. Placement then cancels out of a pair of launches wherever the code is the same.
#pragma once

#include <array>

#include "layout/rewrite.hpp"

namespace flopgate {

class Matching {
 public:
  /// Both must outlive it.
  Matching(const Code& base, const Code& head);

  /// For each of the head's functions, whether it is new or differs, addresses aside.
  const std::vector<bool>& changed() const { return changed_; }

  /// The base's layout and the head's. Functions keep their order, with gaps that the seed decides.
  std::array<Layout, 2> draw(std::uint64_t seed) const;

 private:
  struct Slot {
    std::array<std::optional<std::size_t>, 2> functions;
    /// How much later the head's loops start in their function. Nothing if no one figure fits.
    std::optional<std::int64_t> shift;
  };

  template <typename Key>
  void match_by(Key key);
  void match_neighbours();
  bool differs(std::size_t head) const;

  const Code& base_;
  const Code& head_;
  std::vector<std::optional<std::size_t>> base_of_;  // for each of the head's
  std::vector<bool> is_taken_;                       // for each of the base's
  std::vector<bool> changed_;
  std::vector<Slot> slots_;
};

}  // namespace flopgate
