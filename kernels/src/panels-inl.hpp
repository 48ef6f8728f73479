// A block's panels, and which keys each computes with.
#if defined(FLOPGATE_PANELS_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_PANELS_INL
#undef FLOPGATE_PANELS_INL
#else
#define FLOPGATE_PANELS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "mask_rows.hpp"
#include "problem.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// Rounds some keys of a tile out to whole micro-kernels.
template <typename P>
KeyRange keys_to_compute(KeyRange keys) {
  return round_out(keys, P::kHeight);
}

/// The tile that holds `key`. Tiles start at multiples of their size and a masked key adds an exact
/// zero, so a row's bits do not depend on its block.
inline KeyRange tile_of(std::int64_t key) {
  const std::int64_t begin = key - key % kTileKeys;
  return {begin, begin + kTileKeys};
}

/// Up to kWidth rows of a block, and what the call's `Mask` shows them.
struct Panel {
  Block rows;
  KeyRange seen_by_any;
  KeyRange seen_by_all;
};

template <typename P>
class Panels {
 public:
  static constexpr std::int64_t kMost = kMostBlockRows / P::kWidth;

  /// What the block sees of one tile.
  struct Tile {
    KeyRange keys;  ///< From the first that some panel sees to the last.
    std::array<Sight, kMost> sights;

    KeyRange computed(std::int64_t panel) const { return keys_to_compute<P>(sights[panel].keys); }
  };

  explicit Panels(const Block& block)
      : count_(divide_up(block.size(), P::kWidth)),
        seen_(block.seen_by_any()),
        sparse_(block.head->operation->modifiers.visible.data != nullptr) {
    for (std::int64_t i = 0; i < count_; ++i) {
      const std::int64_t begin = block.begin + i * P::kWidth;
      const Block rows{block.head, begin, std::min(begin + P::kWidth, block.end)};
      panels_[i] = {rows, rows.seen_by_any(), rows.seen_by_all()};
      if (sparse_) mask_row_counts_[i] = list_mask_rows(rows, mask_rows_[i].data());
    }
  }

  std::int64_t size() const { return count_; }
  const Panel& operator[](std::int64_t i) const { return panels_[i]; }

  /// The tiles in which the block sees something, in order. After the last comes one without keys.
  Tile first_tile() const { return tile_from(seen_.begin); }
  Tile tile_after(const Tile& tile) const { return tile_from(tile_of(tile.keys.begin).end); }

 private:
  HWY_NOINLINE Tile tile_from(std::int64_t key) const {
    Tile found;
    for (; key < seen_.end && found.keys.size() == 0; key = tile_of(key).end) {
      for (std::int64_t i = 0; i < count_; ++i) {
        const KeyRange keys = intersect(tile_of(key), panels_[i].seen_by_any);
        found.sights[i] =
            sparse_ ? sight_of(*panels_[i].rows.head, mask_rows(i), keys, P::kHeight) : Sight{keys};
        found.keys = hull(found.keys, found.sights[i].keys);
      }
    }
    return found;
  }

  std::span<const std::uint8_t* const> mask_rows(std::int64_t i) const {
    return std::span(mask_rows_[i]).first(mask_row_counts_[i]);
  }

  std::int64_t count_;
  KeyRange seen_;
  bool sparse_;
  std::array<Panel, kMost> panels_;
  std::array<std::array<const std::uint8_t*, P::kWidth>, kMost> mask_rows_;
  std::array<std::int64_t, kMost> mask_row_counts_;
};

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
