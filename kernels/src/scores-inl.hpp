// Which keys a panel computes with, and its masked scores.
#if defined(FLOPGATE_SCORES_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_SCORES_INL
#undef FLOPGATE_SCORES_INL
#else
#define FLOPGATE_SCORES_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <limits>

#include "multiply-inl.hpp"
#include "problem.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// Rounds some keys of a tile out to whole micro-kernels.
template <typename P>
KeyRange keys_to_compute(KeyRange keys) {
  if (keys.size() == 0) return {};
  return {keys.begin / P::kHeight * P::kHeight, round_up(keys.end, P::kHeight)};
}

/// The tile that holds `key`. Tiles start at multiples of their size and a masked key adds an exact
/// zero, so a row's bits do not depend on its block.
inline KeyRange tile_of(std::int64_t key) {
  const std::int64_t begin = key - key % kTileKeys;
  return {begin, begin + kTileKeys};
}

/// Up to kWidth rows of a block.
template <typename P>
struct Panel {
  Block rows;
  KeyRange seen_by_any;
  KeyRange seen_by_all;

  Panel() = default;
  Panel(const Block& block, std::int64_t index)
      : rows{block.head, block.begin + index * P::kWidth,
             std::min(block.begin + (index + 1) * P::kWidth, block.end)},
        seen_by_any(rows.seen_by_any()),
        seen_by_all(rows.seen_by_all()) {}

  /// Writes a line of scaled scores for each of `keys`: minus infinity where the mask hides it.
  void score(KeyRange keys, Matrix k, float* queries, std::int64_t words, float* scores,
             Lookahead& ahead) const {
    multiply<P>(k, keys.size(), {queries, P::kWidth}, words, rows.head->operation->scale,
                {scores, P::kWidth}, ahead);
    if (intersect(keys, seen_by_all).size() < keys.size()) mask(keys, scores);
  }

 private:
  void mask(KeyRange keys, float* scores) const {
    typename P::Line begins{};
    typename P::Line ends{};
    for (std::int64_t lane = 0; lane < rows.size(); ++lane) {
      const KeyRange visible = intersect(rows.head->keys_of(rows.begin + lane), keys);
      begins.lanes[lane] = static_cast<float>(visible.begin - keys.begin);
      ends.lanes[lane] = static_cast<float>(visible.end - keys.begin);
    }
    const Floats d;
    const Vector hidden = hn::Set(d, -std::numeric_limits<float>::infinity());
    for (std::int64_t line = 0; line < keys.size(); ++line) {
      const std::int64_t key = keys.begin + line;
      if (key >= seen_by_all.begin && key < seen_by_all.end) continue;
      const Vector place = hn::Set(d, static_cast<float>(line));
      for (std::int64_t lane = 0; lane < P::kWidth; lane += kLanes) {
        const auto visible = hn::And(hn::Ge(place, hn::Load(d, begins.lanes + lane)),
                                     hn::Lt(place, hn::Load(d, ends.lanes + lane)));
        float* const at = scores + line * P::kWidth + lane;
        hn::Store(hn::IfThenElse(visible, hn::Load(d, at), hidden), d, at);
      }
    }
  }
};

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
