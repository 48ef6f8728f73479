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

#include "non_finite-inl.hpp"
#include "scores-inl.hpp"
#include "softmax-inl.hpp"
#include "stage-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

template <typename P>
class ForwardBlock {
 public:
  ForwardBlock(const Operation& operation, std::int64_t rows, Arena& arena)
      : keys_(operation.shape.head_dim, arena),
        values_(operation.shape.value_dim, arena),
        count_(divide_up(rows, P::kWidth)),
        queries_{arena.take(count_ * keys_.word_panel()), keys_.word_panel()},
        outputs_{arena.take(count_ * values_.float_panel()), values_.float_panel()},
        k_(Stage<P>::take_matrix(arena, kTileKeys, keys_.words())),
        v_(Stage<P>::take_matrix(arena, kTileKeys / P::kDepth, values_.channels())),
        scores_(arena.take(kTileKeys * P::kWidth)),
        scorer_(operation, arena) {}

  void run(const CheckedForward& call, const Block& block) {
    const Panels<P> panels(block);
    for (std::int64_t i = 0; i < count_; ++i) {
      keys_.load_panel(call.q, panels[i].rows, k_, queries_.row(i));
    }
    attend_all(call, block, panels, false);
    // A hidden value may be to blame.
    if (!all_finite<FloatProducts<NativeGeometry>>(outputs_, count_, outputs_.pitch)) {
      attend_all(call, block, panels, true);
    }
    for (std::int64_t i = 0; i < count_; ++i) finish(call, panels[i].rows, i);
  }

 private:
  using Tile = typename Panels<P>::Tile;

  HWY_NOINLINE void attend_all(const CheckedForward& call, const Block& block,
                               const Panels<P>& panels, bool guarded) {
    for (std::int64_t i = 0; i < count_; ++i) softmaxes_[i].reset();
    std::fill(outputs_.row(0), outputs_.row(count_), 0.0F);
    for (Tile tile = panels.first_tile(), next; tile.keys.size() > 0; tile = next) {
      next = panels.tile_after(tile);
      const KeyRange staged = keys_to_compute<P>(tile.keys);
      keys_.load_keys_along(call.k, *block.head, staged, tile.keys, k_);
      values_.load_keys_across(call.v, *block.head, staged, tile.keys, v_);
      ahead_.restart(block, next.keys, call.k, call.v, call.out, values_.channels());
      for (std::int64_t i = 0; i < count_; ++i) {
        if (tile.sights[i].keys.size() > 0) attend(i, panels[i], tile.sights[i], staged, guarded);
      }
    }
  }

  /// Folds what panel `i` sees of the `staged` keys into its output.
  void attend(std::int64_t i, const Panel& panel, const Sight& sight, KeyRange staged,
              bool guarded) {
    const KeyRange keys = keys_to_compute<P>(sight.keys);
    const std::int64_t first = keys.begin - staged.begin;
    scorer_.score(panel, sight, k_.from(first), queries_.row(i), scores_, nullptr, ahead_);
    softmaxes_[i].absorb(scores_, keys.size(), outputs_.row(i), values_.channels());
    pack_lines<P>(scores_, keys.size());
    transposed_product<P>(guarded)(v_.from(first / P::kDepth), values_.channels(), scores_,
                                   keys.size() / P::kDepth, outputs_.row(i), ahead_);
  }

  void finish(const CheckedForward& call, const Block& rows, std::int64_t i) {
    const typename P::Line lse = softmaxes_[i].finish(rows, outputs_.row(i), values_.channels());
    values_.store_panel(outputs_.row(i), v_, rows, call.out);
    if (call.lse == nullptr) return;
    for (std::int64_t lane = 0; lane < rows.size(); ++lane) {
      call.lse[rows.head->row_in_lse(rows.begin + lane)] = lse.lanes[lane];
    }
  }

  static_assert(kTileKeys / P::kDepth >= P::kWidth, "a tile's room serves to transpose a panel");

  std::array<OnlineSoftmax<P>, Panels<P>::kMost> softmaxes_;
  Stage<P> keys_;
  Stage<P> values_;
  std::int64_t count_;
  Matrix queries_;  ///< A row for each panel: [head_dim][kWidth].
  Matrix outputs_;  ///< A row for each panel: [value_dim][kWidth], not yet normalised.
  Matrix k_;        ///< [key][head_dim], words along the channels.
  Matrix v_;        ///< [key][value_dim], words across the keys.
  float* scores_;   ///< [key][kWidth]
  Scorer<P> scorer_;
  Lookahead ahead_;
};

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
