// A panel's scores, modified and masked.
#if defined(FLOPGATE_SCORES_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_SCORES_INL
#undef FLOPGATE_SCORES_INL
#else
#define FLOPGATE_SCORES_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>

#include "multiply-inl.hpp"
#include "pair_terms-inl.hpp"
#include "panels-inl.hpp"
#include "tanh-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

template <typename P>
class Scorer {
 public:
  Scorer(const Operation& operation, Arena& arena)
      : operation_(operation),
        words_(divide_up(operation.shape.head_dim, P::kDepth)),
        terms_(operation, arena) {}

  const PairTerms<P>& terms() const { return terms_; }

  /// Writes a line of scores for each key to compute: minus infinity where a mask hides it. Unless
  /// it is null, `cap_slopes` receives as many lines of the soft cap's derivative.
  void score(const Panel& panel, const Sight& sight, Matrix k, float* queries, float* scores,
             float* cap_slopes, Lookahead& ahead) const {
    const CheckedModifiers& modifiers = operation_.modifiers;
    const KeyRange keys = keys_to_compute<P>(sight.keys);
    multiply<P>(k, keys.size(), {queries, P::kWidth}, words_, operation_.product_scale(),
                {scores, P::kWidth}, ahead);
    if (modifiers.soft_cap != 0) {
      soft_cap(scores, keys.size() * P::kWidth, modifiers.soft_cap, cap_slopes);
    }
    if (modifiers.alibi_slopes != nullptr) add_alibi(panel.rows, keys, scores);
    if (modifiers.bias.data != nullptr || sight.holes) {
      terms_.add(panel.rows, keys, sight.holes, scores);
    }
    if (intersect(keys, panel.seen_by_all).size() < keys.size()) mask(panel, keys, scores);
  }

 private:
  HWY_NOINLINE void add_alibi(const Block& rows, KeyRange keys, float* scores) const {
    // Counted from the tile's start, so that the rounding of a distance is the same in any block.
    const std::int64_t origin = tile_of(keys.begin).begin;
    typename P::Line slopes{};
    typename P::Line positions{};
    for (std::int64_t lane = 0; lane < rows.size(); ++lane) {
      const std::int64_t row = rows.begin + lane;
      slopes.lanes[lane] = operation_.modifiers.alibi_slopes[rows.head->head_of(row)];
      positions.lanes[lane] = static_cast<float>(rows.head->position_of(row) - origin);
    }
    const Floats d;
    for (std::int64_t key = keys.begin; key < keys.end; ++key) {
      const Vector place = hn::Set(d, static_cast<float>(key - origin));
      for (std::int64_t lane = 0; lane < P::kWidth; lane += kLanes, scores += kLanes) {
        const Vector distance = hn::Abs(hn::Sub(hn::Load(d, positions.lanes + lane), place));
        hn::Store(hn::NegMulAdd(hn::Load(d, slopes.lanes + lane), distance, hn::Load(d, scores)), d,
                  scores);
      }
    }
  }

  static void mask(const Panel& panel, KeyRange keys, float* scores) {
    const Block& rows = panel.rows;
    typename P::Line begins{};
    typename P::Line ends{};
    // The rows of a group see the same keys.
    const std::int64_t group = rows.head->group();
    for (std::int64_t row = rows.begin, next = row - row % group + group; row < rows.end;
         next += group) {
      const KeyRange visible = intersect(rows.head->keys_of(row), keys);
      for (; row < std::min(next, rows.end); ++row) {
        begins.lanes[row - rows.begin] = static_cast<float>(visible.begin - keys.begin);
        ends.lanes[row - rows.begin] = static_cast<float>(visible.end - keys.begin);
      }
    }
    const Floats d;
    const Vector hidden = hn::Set(d, kHiddenScore);
    for (std::int64_t line = 0; line < keys.size(); ++line) {
      const std::int64_t key = keys.begin + line;
      if (key >= panel.seen_by_all.begin && key < panel.seen_by_all.end) continue;
      const Vector place = hn::Set(d, static_cast<float>(line));
      for (std::int64_t lane = 0; lane < P::kWidth; lane += kLanes) {
        const auto visible = hn::And(hn::Ge(place, hn::Load(d, begins.lanes + lane)),
                                     hn::Lt(place, hn::Load(d, ends.lanes + lane)));
        float* const at = scores + line * P::kWidth + lane;
        hn::Store(hn::IfThenElse(visible, hn::Load(d, at), hidden), d, at);
      }
    }
  }

  const Operation& operation_;
  std::int64_t words_;
  PairTerms<P> terms_;
};

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
