// The forward pass for one block of rows.
//
// A block reads its queries and writes its output once, and each visible key and value once from
// beyond L2: in f32, 4 (dk + dv) bytes for 2 (dk + dv) kBlockRows FLOPs, or 128 FLOPs a byte.
// The scores exist only for one panel and one tile at a time.
#if defined(FLOPGATE_FORWARD_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_FORWARD_INL
#undef FLOPGATE_FORWARD_INL
#else
#define FLOPGATE_FORWARD_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "scores-inl.hpp"
#include "softmax-inl.hpp"
#include "stage-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

template <typename P>
class ForwardBlock {
 public:
  ForwardBlock(const Shape& shape, std::int64_t rows, Arena& arena)
      : keys_(shape.head_dim),
        values_(shape.value_dim),
        count_(divide_up(rows, P::kWidth)),
        queries_{arena.take(count_ * keys_.word_panel()), keys_.word_panel()},
        outputs_{arena.take(count_ * values_.float_panel()), values_.float_panel()},
        k_(Stage<P>::take_matrix(arena, kTileKeys, keys_.words())),
        v_(Stage<P>::take_matrix(arena, kTileKeys / P::kDepth, shape.value_dim)),
        scores_(arena.take(kTileKeys * P::kWidth)) {}

  void run(const CheckedForward& call, const Block& block) {
    for (std::int64_t i = 0; i < count_; ++i) {
      panels_[i] = Panel<P>(block, i);
      softmaxes_[i].reset();
      keys_.load_panel(call.q, panels_[i].rows, k_, queries_.row(i));
    }
    std::fill(outputs_.row(0), outputs_.row(count_), 0.0F);

    const KeyRange seen = block.seen_by_any();
    for (KeyRange tile = tile_of(seen.begin); tile.begin < seen.end; tile = tile_of(tile.end)) {
      const KeyRange staged = keys_to_compute<P>(intersect(tile, seen));
      keys_.load_keys_along(call.k, *block.head, staged, seen, k_);
      values_.load_keys_across(call.v, *block.head, staged, seen, v_);
      const KeyRange next = intersect(tile_of(tile.end), seen);
      ahead_.restart(block, next, call.k, call.v, call.out, values_.channels());
      for (std::int64_t i = 0; i < count_; ++i) {
        const KeyRange keys = keys_to_compute<P>(intersect(tile, panels_[i].seen_by_any));
        if (keys.size() > 0) attend(i, keys, keys.begin - staged.begin);
      }
    }
    for (std::int64_t i = 0; i < count_; ++i) finish(call, i);
  }

 private:
  /// Folds `keys`, which are staged from row `first` on, into panel `i`.
  void attend(std::int64_t i, KeyRange keys, std::int64_t first) {
    panels_[i].score(keys, k_.from(first), queries_.row(i), keys_.words(), scores_, ahead_);
    softmaxes_[i].absorb(scores_, keys.size(), outputs_.row(i), values_.channels());
    pack_lines<P>(scores_, keys.size());
    add_transposed_product<P>(v_.from(first / P::kDepth), values_.channels(), scores_,
                              keys.size() / P::kDepth, outputs_.row(i), ahead_);
  }

  void finish(const CheckedForward& call, std::int64_t i) {
    const Block& rows = panels_[i].rows;
    softmaxes_[i].normalise(outputs_.row(i), values_.channels());
    values_.store_panel(outputs_.row(i), v_, rows, call.out);
    if (call.lse == nullptr) return;
    for (std::int64_t lane = 0; lane < rows.size(); ++lane) {
      call.lse[rows.head->row_in_lse(rows.begin + lane)] = softmaxes_[i].log_sum_exp(lane);
    }
  }

  static_assert(kTileKeys / P::kDepth >= P::kWidth, "a tile's room serves to transpose a panel");

  std::array<OnlineSoftmax<P>, kBlockRows / P::kWidth> softmaxes_;
  std::array<Panel<P>, kBlockRows / P::kWidth> panels_;
  Stage<P> keys_;
  Stage<P> values_;
  std::int64_t count_;
  Matrix queries_;  ///< A row for each panel: [head_dim][kWidth].
  Matrix outputs_;  ///< A row for each panel: [value_dim][kWidth], not yet normalised.
  Matrix k_;        ///< [key][head_dim], words along the channels.
  Matrix v_;        ///< [key][value_dim], words across the keys.
  float* scores_;   ///< [key][kWidth]
  Lookahead ahead_;
};

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
