// The backward pass for one block of rows: five products for each panel and tile.
//
//   weights  = exp(scale k q - lse)          d_v += weights^T d_out
//   d_scores = weights (v d_out - mean)      d_k += scale d_scores^T q      d_q += scale d_scores k
//
// where a row's mean is out . d_out. The block owns its rows of `d_q`; `Relay` orders its sums into
// `d_k` and `d_v`. In f32 a key costs it 12 (dk + dv) bytes from beyond L2 for about
// 5 (dk + dv) kBlockRows FLOPs, or 107 FLOPs a byte.
#if defined(FLOPGATE_BACKWARD_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_BACKWARD_INL
#undef FLOPGATE_BACKWARD_INL
#else
#define FLOPGATE_BACKWARD_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "key_gradients-inl.hpp"
#include "scores-inl.hpp"
#include "softmax-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

template <typename P>
class BackwardBlock {
 public:
  BackwardBlock(const Shape& shape, std::int64_t rows, Arena& arena)
      : keys_(shape.head_dim),
        values_(shape.value_dim),
        count_(divide_up(rows, P::kWidth)),
        queries_{arena.take(count_ * keys_.word_panel()), keys_.word_panel()},
        d_outputs_{arena.take(count_ * values_.word_panel()), values_.word_panel()},
        d_queries_{arena.take(count_ * keys_.float_panel()), keys_.float_panel()},
        k_(Stage<P>::take_matrix(arena, kTileKeys, shape.head_dim)),
        v_(Stage<P>::take_matrix(arena, kTileKeys, shape.value_dim)),
        k_across_(P::kDepth == 1
                      ? k_
                      : Stage<P>::take_matrix(arena, kTileKeys / P::kDepth, shape.head_dim)),
        weights_(arena.take(kTileKeys * P::kWidth)),
        d_scores_(arena.take(kTileKeys * P::kWidth)),
        output_(arena.take(values_.word_panel())),
        d_k_(shape.head_dim, count_, arena),
        d_v_(shape.value_dim, count_, arena) {}

  void run(const CheckedBackward& call, const Block& block, const Relay::Leg& leg) {
    for (std::int64_t i = 0; i < count_; ++i) start(call, block, i);
    const Head& head = *block.head;
    const KeyRange seen = block.seen_by_any();
    for (KeyRange tile = tile_of(seen.begin); tile.begin < seen.end; tile = tile_of(tile.end)) {
      const KeyRange next = intersect(tile_of(tile.end), seen);
      ahead_.restart(block, next, call.k, call.v, call.d_q, keys_.channels());
      take_tile(call, head, intersect(tile, seen), leg);
    }
    for (std::int64_t i = 0; i < count_; ++i) finish(call, i);
    if (block.begin > 0) return;
    const std::int64_t unseen = block.size() == 0 ? head.key_len : seen.begin;
    d_k_.clear_unseen(unseen, head, call.d_k);
    d_v_.clear_unseen(unseen, head, call.d_v);
  }

 private:
  using Line = typename P::Line;
  static constexpr std::int64_t kMostPanels = kBlockRows / P::kWidth;
  static constexpr float kInfinity = std::numeric_limits<float>::infinity();

  void start(const CheckedBackward& call, const Block& block, std::int64_t i) {
    panels_[i] = Panel<P>(block, i);
    const Block& rows = panels_[i].rows;
    keys_.load_panel(call.q, rows, k_, queries_.row(i));
    d_k_.load_rows(call.q, rows, i);
    values_.load_panel(call.d_out, rows, v_, d_outputs_.row(i));
    d_v_.load_rows(call.d_out, rows, i);
    values_.load_panel(call.out, rows, v_, output_);
    std::fill(d_queries_.row(i), d_queries_.row(i + 1), 0.0F);

    // Summed as v . d_out will be, so that the two cancel exactly where one key has all the weight.
    const Floats d;
    for (std::int64_t lane = 0; lane < P::kWidth; lane += kLanes) {
      Vector sum = hn::Zero(d);
      for (std::int64_t at = lane; at < values_.words() * P::kWidth; at += P::kWidth) {
        sum = P::dot(hn::Load(d, output_ + at), hn::Load(d, d_outputs_.row(i) + at), sum);
      }
      hn::Store(sum, d, means_[i].lanes + lane);
    }
    // Plus infinity gives weights of zero to spare lanes and to rows that see no key.
    std::fill_n(lse_[i].lanes, P::kWidth, kInfinity);
    for (std::int64_t lane = 0; lane < rows.size(); ++lane) {
      const float lse = call.lse[rows.head->row_in_lse(rows.begin + lane)];
      if (lse != -kInfinity) lse_[i].lanes[lane] = lse;
    }
  }

  /// `keys` are those of one tile that the block sees.
  void take_tile(const CheckedBackward& call, const Head& head, KeyRange keys,
                 const Relay::Leg& leg) {
    const std::int64_t d_v_offset = keys_.channels();
    d_k_.announce(keys, leg, 0, head, call.d_k, ahead_);
    d_v_.announce(keys, leg, d_v_offset, head, call.d_v, ahead_);

    const KeyRange staged = keys_to_compute<P>(keys);
    keys_.load_keys_along(call.k, head, staged, keys, k_);
    values_.load_keys_along(call.v, head, staged, keys, v_);
    if (P::kDepth > 1) keys_.load_keys_across(call.k, head, staged, keys, k_across_);
    for (std::int64_t i = 0; i < count_; ++i) {
      computed_[i] = keys_to_compute<P>(intersect(keys, panels_[i].seen_by_any));
      if (computed_[i].size() > 0) differentiate(i, computed_[i].begin - staged.begin);
    }
    sum_key_gradients(staged, call.operation.scale);

    leg.wait_until(keys.end);
    d_k_.hand_on(k_.from(keys.begin - staged.begin), keys, leg, 0, head, call.d_k);
    d_v_.hand_on(v_.from(keys.begin - staged.begin), keys, leg, d_v_offset, head, call.d_v);
    leg.pass(keys.end);
  }

  /// Takes panel `i` through its keys of the tile, which are staged from row `first` on.
  void differentiate(std::int64_t i, std::int64_t first) {
    const std::int64_t keys = computed_[i].size();
    panels_[i].score(computed_[i], k_.from(first), queries_.row(i), keys_.words(), weights_,
                     ahead_);
    exponentiate<P>(weights_, keys, lse_[i]);
    d_v_.keep(weights_, keys, first, i);
    multiply<P>(v_.from(first), keys, {d_outputs_.row(i), P::kWidth}, values_.words(), 1,
                {d_scores_, P::kWidth}, ahead_);
    undo_softmax(weights_, means_[i], keys, d_scores_);
    d_k_.keep(d_scores_, keys, first, i);
    pack_lines<P>(d_scores_, keys);
    add_transposed_product<P>(k_across_.from(first / P::kDepth), keys_.channels(), d_scores_,
                              keys / P::kDepth, d_queries_.row(i), ahead_);
  }

  /// Turns the gradients of weights into those of scores.
  static void undo_softmax(const float* weights, const Line& means, std::int64_t keys,
                           float* gradients) {
    const Floats d;
    for (std::int64_t line = 0; line < keys * P::kWidth; line += P::kWidth) {
      for (std::int64_t lane = 0; lane < P::kWidth; lane += kLanes) {
        const Vector excess =
            hn::Sub(hn::Load(d, gradients + line + lane), hn::Load(d, means.lanes + lane));
        hn::Store(hn::Mul(hn::Load(d, weights + line + lane), excess), d, gradients + line + lane);
      }
    }
  }

  /// Overwrites the staged keys and values with the block's share of their gradients. The panels
  /// that computed with a key are neighbours, so each run of keys is one product.
  void sum_key_gradients(KeyRange staged, float scale) {
    std::int64_t begin = 0;
    std::int64_t end = 0;
    for (std::int64_t key = staged.begin; key < staged.end;) {
      while (computed_[begin].end <= key) ++begin;
      end = std::max(end, begin + 1);
      while (end < count_ && computed_[end].size() > 0 && computed_[end].begin <= key) ++end;
      std::int64_t next = computed_[begin].end;
      if (end < count_ && computed_[end].size() > 0) next = std::min(next, computed_[end].begin);
      d_k_.sum(key - staged.begin, next - key, begin, end, scale, k_, ahead_);
      d_v_.sum(key - staged.begin, next - key, begin, end, 1, v_, ahead_);
      key = next;
    }
  }

  void finish(const CheckedBackward& call, std::int64_t i) {
    Line scales;
    for (std::int64_t lane = 0; lane < P::kWidth; ++lane) {
      scales.lanes[lane] = lse_[i].lanes[lane] == kInfinity ? 0 : call.operation.scale;
    }
    scale_lines<P>(d_queries_.row(i), keys_.channels(), scales);
    keys_.store_panel(d_queries_.row(i), k_, panels_[i].rows, call.d_q);
  }

  std::array<Line, kMostPanels> lse_;
  std::array<Line, kMostPanels> means_;
  std::array<Panel<P>, kMostPanels> panels_;
  std::array<KeyRange, kMostPanels> computed_;  ///< Each panel's keys of the current tile.
  Stage<P> keys_;
  Stage<P> values_;
  std::int64_t count_;
  Matrix queries_;    ///< A row for each panel: [head_dim][kWidth].
  Matrix d_outputs_;  ///< A row for each panel: [value_dim][kWidth].
  Matrix d_queries_;  ///< A row for each panel: [head_dim][kWidth], not yet scaled.
  Matrix k_;          ///< [key][head_dim], words along the channels.
  Matrix v_;          ///< [key][value_dim], words along the channels.
  Matrix k_across_;   ///< [key][head_dim], words across the keys.
  float* weights_;    ///< [key][kWidth]
  float* d_scores_;   ///< [key][kWidth]
  float* output_;     ///< [value_dim][kWidth]
  KeyGradient<P> d_k_;
  KeyGradient<P> d_v_;
  Lookahead ahead_;
};

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
