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
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "key_gradients-inl.hpp"
#include "non_finite-inl.hpp"
#include "scores-inl.hpp"
#include "softmax-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

template <typename P>
class BackwardBlock {
 public:
  BackwardBlock(const Operation& operation, std::int64_t rows, Arena& arena)
      : keys_(operation.shape.head_dim),
        values_(operation.shape.value_dim),
        count_(divide_up(rows, P::kWidth)),
        queries_{arena.take(count_ * keys_.word_panel()), keys_.word_panel()},
        d_outputs_{arena.take(count_ * values_.word_panel()), values_.word_panel()},
        d_queries_{arena.take(count_ * keys_.float_panel()), keys_.float_panel()},
        k_(Stage<P>::take_matrix(arena, kTileKeys, keys_.channels())),
        v_(Stage<P>::take_matrix(arena, kTileKeys, values_.channels())),
        k_across_(P::kDepth == 1
                      ? k_
                      : Stage<P>::take_matrix(arena, kTileKeys / P::kDepth, keys_.channels())),
        weights_(arena.take(kTileKeys * P::kWidth)),
        d_scores_(arena.take(kTileKeys * P::kWidth)),
        cap_slopes_(operation.modifiers.soft_cap == 0 ? nullptr
                                                      : arena.take(kTileKeys * P::kWidth)),
        output_(arena.take(values_.word_panel())),
        d_k_(keys_.channels(), count_, arena),
        d_v_(values_.channels(), count_, arena),
        scorer_(operation, arena) {}

  void run(const CheckedBackward& call, const Block& block, const Relay::Leg& leg, float* means) {
    const Panels<P> panels(block);
    for (std::int64_t i = 0; i < count_; ++i) start(call, panels[i].rows, i, means);
    find_lost_sums(call, block, panels);
    const Head& head = *block.head;
    const KeyRange seen = block.seen_by_any();
    std::int64_t done = seen.begin;
    for (Tile tile = panels.first_tile(), next; tile.keys.size() > 0; tile = next) {
      next = panels.tile_after(tile);
      pass_over(call, head, {done, tile.keys.begin}, leg);
      ahead_.restart(block, next.keys, call.k, call.v, call.d_q, keys_.channels());
      take_tile(call, block, panels, tile, leg);
      done = tile.keys.end;
    }
    pass_over(call, head, {done, seen.end}, leg);
    for (std::int64_t i = 0; i < count_; ++i) finish(call, panels[i].rows, i);
    if (block.begin > 0) return;
    const std::int64_t unseen = block.size() == 0 ? head.key_len : seen.begin;
    d_k_.clear_unseen(unseen, head, call.d_k);
    d_v_.clear_unseen(unseen, head, call.d_v);
  }

 private:
  using Line = typename P::Line;
  using Tile = typename Panels<P>::Tile;
  static constexpr float kInfinity = std::numeric_limits<float>::infinity();
  static constexpr float kLargestExactLse = 256;

  void start(const CheckedBackward& call, const Block& rows, std::int64_t i, float* means) {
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
      const std::int64_t row = rows.begin + lane;
      const float lse = call.lse[rows.head->row_in_lse(row)];
      if (lse != -kInfinity) lse_[i].lanes[lane] = lse;
      if (means != nullptr) means[rows.head->row_in_lse(row)] = means_[i].lanes[lane];
      if (call.d_bias.data == nullptr) continue;
      std::memset(rows.head->row_in(call.d_bias, row), 0,
                  call.operation.shape.key_len * size_of(call.d_bias.dtype));
    }
  }

  /// A bias such as the lowest float, on all of a row's keys, leaves its log-sum-exp no bits for
  /// the sum. So the weights of such rows are added up first, to be divided by that.
  void find_lost_sums(const CheckedBackward& call, const Block& block, const Panels<P>& panels) {
    const auto is_lost = [](float lse) {
      return std::abs(lse) > kLargestExactLse && lse != kInfinity;
    };
    const CheckedModifiers& modifiers = call.operation.modifiers;
    const bool may_lose = modifiers.bias.data != nullptr && modifiers.sinks == nullptr;
    for (std::int64_t i = 0; i < count_; ++i) {
      has_lost_sum_[i] = may_lose && std::ranges::any_of(lse_[i].lanes, is_lost);
      if (!has_lost_sum_[i]) continue;
      const Line sums = sum_weights(call, block, panels, i);
      for (std::int64_t lane = 0; lane < P::kWidth; ++lane)
        inverse_sums_[i].lanes[lane] = is_lost(lse_[i].lanes[lane]) ? 1 / sums.lanes[lane] : 1;
    }
  }

  HWY_NOINLINE Line sum_weights(const CheckedBackward& call, const Block& block,
                                const Panels<P>& panels, std::int64_t i) {
    Line sums{};
    for (Tile tile = panels.first_tile(); tile.keys.size() > 0; tile = panels.tile_after(tile)) {
      if (tile.sights[i].keys.size() == 0) continue;
      const KeyRange staged = keys_to_compute<P>(tile.keys);
      const KeyRange computed = tile.computed(i);
      keys_.load_keys_along(call.k, *block.head, staged, tile.keys, k_);
      scorer_.score(panels[i], tile.sights[i], k_.from(computed.begin - staged.begin),
                    queries_.row(i), weights_, nullptr, ahead_);
      const Line more = exponentiate<P>(weights_, computed.size(), lse_[i]);
      for (std::int64_t lane = 0; lane < P::kWidth; ++lane) sums.lanes[lane] += more.lanes[lane];
    }
    return sums;
  }

  /// Does the block's part in the relay for `keys` that the block mask hides from all its rows.
  void pass_over(const CheckedBackward& call, const Head& head, KeyRange keys,
                 const Relay::Leg& leg) const {
    if (keys.size() == 0) return;
    leg.wait_until(keys.end);
    d_k_.hand_on_zeros(keys, leg, 0, head, call.d_k);
    d_v_.hand_on_zeros(keys, leg, keys_.channels(), head, call.d_v);
    leg.pass(keys.end);
  }

  void take_tile(const CheckedBackward& call, const Block& block, const Panels<P>& panels,
                 const Tile& tile, const Relay::Leg& leg) {
    const Head& head = *block.head;
    const KeyRange keys = tile.keys;
    const std::int64_t d_v_offset = keys_.channels();
    d_k_.announce(keys, leg, 0, head, call.d_k, ahead_);
    d_v_.announce(keys, leg, d_v_offset, head, call.d_v, ahead_);

    const KeyRange staged = keys_to_compute<P>(keys);
    keys_.load_keys_along(call.k, head, staged, keys, k_);
    values_.load_keys_along(call.v, head, staged, keys, v_);
    if (P::kDepth > 1) keys_.load_keys_across(call.k, head, staged, keys, k_across_);
    const bool may_hide = call.operation.has_pair_terms() ||
                          intersect(keys, block.seen_by_all()).size() < keys.size();
    const bool guarded = may_hide && !all_finite<P>(k_, staged.size(), keys_.words());
    for (std::int64_t i = 0; i < count_; ++i) {
      if (tile.sights[i].keys.size() == 0) continue;
      differentiate(call, i, panels[i], tile.sights[i], staged, guarded);
    }
    sum_key_gradients(tile, staged, call.operation.scale);

    leg.wait_until(keys.end);
    d_k_.hand_on(k_.from(keys.begin - staged.begin), keys, leg, 0, head, call.d_k);
    d_v_.hand_on(v_.from(keys.begin - staged.begin), keys, leg, d_v_offset, head, call.d_v);
    leg.pass(keys.end);
  }

  /// Takes panel `i` through what it sees of the `staged` keys.
  void differentiate(const CheckedBackward& call, std::int64_t i, const Panel& panel,
                     const Sight& sight, KeyRange staged, bool guarded) {
    const KeyRange computed = keys_to_compute<P>(sight.keys);
    const std::int64_t first = computed.begin - staged.begin;
    const std::int64_t keys = computed.size();
    scorer_.score(panel, sight, k_.from(first), queries_.row(i), weights_, cap_slopes_, ahead_);
    exponentiate<P>(weights_, keys, lse_[i]);
    if (has_lost_sum_[i]) scale_lines<P>(weights_, keys, inverse_sums_[i]);
    d_v_.keep(weights_, keys, first, i);
    multiply<P>(v_.from(first), keys, {d_outputs_.row(i), P::kWidth}, values_.words(), 1,
                {d_scores_, P::kWidth}, ahead_);
    undo_softmax(weights_, means_[i], keys, d_scores_);
    if (call.d_bias.data != nullptr) {
      scorer_.terms().store(d_scores_, panel.rows, computed, call.d_bias);
    }
    if (cap_slopes_ != nullptr) undo_soft_cap(cap_slopes_, keys, d_scores_);
    d_k_.keep(d_scores_, keys, first, i);
    pack_lines<P>(d_scores_, keys);
    transposed_product<P>(guarded)(k_across_.from(first / P::kDepth), keys_.channels(), d_scores_,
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
        hn::Store(guarded_product(hn::Load(d, weights + line + lane), excess), d,
                  gradients + line + lane);
      }
    }
  }

  static void undo_soft_cap(const float* slopes, std::int64_t keys, float* gradients) {
    const Floats d;
    for (std::int64_t at = 0; at < keys * P::kWidth; at += kLanes) {
      hn::Store(guarded_product(hn::Load(d, gradients + at), hn::Load(d, slopes + at)), d,
                gradients + at);
    }
  }

  /// Overwrites the staged keys and values with the block's share of their gradients, a run of keys
  /// at a time that the same panels computed with.
  void sum_key_gradients(const Tile& tile, KeyRange staged, float scale) {
    for (std::int64_t key = staged.begin; key < staged.end;) {
      std::int64_t next = staged.end;
      for (std::int64_t i = 0; i < count_; ++i) {
        const KeyRange keys = tile.computed(i);
        if (keys.end > key) next = std::min(next, keys.begin > key ? keys.begin : keys.end);
      }
      sum_run(tile, {key, next}, key - staged.begin, scale);
      key = next;
    }
  }

  /// Neighbouring panels are one product. Only a block mask leaves gaps between them.
  void sum_run(const Tile& tile, KeyRange keys, std::int64_t first, float scale) {
    const auto took_part = [&](std::int64_t i) {
      return i < count_ && intersect(tile.computed(i), keys).size() > 0;
    };
    float* spare = nullptr;
    for (std::int64_t begin = 0, end = 0; begin < count_; begin = ++end) {
      while (took_part(end)) ++end;
      if (end == begin) continue;
      d_k_.sum(first, keys.size(), begin, end, scale, k_, spare, ahead_);
      d_v_.sum(first, keys.size(), begin, end, 1, v_, spare, ahead_);
      spare = weights_;
    }
    if (spare != nullptr) return;
    std::fill(k_.row(first), k_.row(first + keys.size()), 0.0F);
    std::fill(v_.row(first), v_.row(first + keys.size()), 0.0F);
  }

  void finish(const CheckedBackward& call, const Block& rows, std::int64_t i) {
    Line scales;
    for (std::int64_t lane = 0; lane < P::kWidth; ++lane) {
      scales.lanes[lane] = lse_[i].lanes[lane] == kInfinity ? 0 : call.operation.scale;
    }
    scale_lines<P>(d_queries_.row(i), keys_.channels(), scales);
    keys_.store_panel(d_queries_.row(i), k_, rows, call.d_q);
  }

  std::array<Line, Panels<P>::kMost> lse_;
  std::array<Line, Panels<P>::kMost> means_;
  std::array<Line, Panels<P>::kMost> inverse_sums_;
  std::array<bool, Panels<P>::kMost> has_lost_sum_;
  Stage<P> keys_;
  Stage<P> values_;
  std::int64_t count_;
  Matrix queries_;     ///< A row for each panel: [head_dim][kWidth].
  Matrix d_outputs_;   ///< A row for each panel: [value_dim][kWidth].
  Matrix d_queries_;   ///< A row for each panel: [head_dim][kWidth], not yet scaled.
  Matrix k_;           ///< [key][head_dim], words along the channels.
  Matrix v_;           ///< [key][value_dim], words along the channels.
  Matrix k_across_;    ///< [key][head_dim], words across the keys.
  float* weights_;     ///< [key][kWidth]
  float* d_scores_;    ///< [key][kWidth]
  float* cap_slopes_;  ///< [key][kWidth], or null without a soft cap.
  float* output_;      ///< [value_dim][kWidth]
  KeyGradient<P> d_k_;
  KeyGradient<P> d_v_;
  Scorer<P> scorer_;
  Lookahead ahead_;
};

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
