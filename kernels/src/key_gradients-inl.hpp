// One block's share of `d_k` or of `d_v`, a tile at a time. Each is a sum over the block's rows:
// d_v = weights^T d_out, and d_k = d_scores^T q.
#if defined(FLOPGATE_KEY_GRADIENTS_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_KEY_GRADIENTS_INL
#undef FLOPGATE_KEY_GRADIENTS_INL
#else
#define FLOPGATE_KEY_GRADIENTS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "relay.hpp"
#include "stage-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

template <typename P>
class KeyGradient {
 public:
  KeyGradient(std::int64_t channels, std::int64_t panels, Arena& arena)
      : stage_(channels),
        rows_(Stage<P>::take_matrix(arena, panels * kPanelWords, channels)),
        factors_(Stage<P>::take_matrix(arena, kTileKeys, panels * kPanelWords)) {}

  /// Keeps panel `i`'s rows of `q` or `d_out`.
  void load_rows(const Placed<const void>& tensor, const Block& rows, std::int64_t i) const {
    stage_.load_rows_across(tensor, rows, rows_.from(i * kPanelWords));
  }

  /// Keeps panel `i`'s lines of weights or d_scores for the staged keys from `first` on.
  void keep(const float* lines, std::int64_t count, std::int64_t first, std::int64_t i) const {
    pack_lanes<P>(lines, count, factors_.from(first, i * kPanelWords));
  }

  /// Writes `scale` times the sums over the panels [begin, end) to `count` rows of `share`, for the
  /// staged keys from `first` on. Given a tile of `spare` lines, it adds to those rows instead.
  void sum(std::int64_t first, std::int64_t count, std::int64_t begin, std::int64_t end,
           float scale, Matrix share, float* spare, Lookahead& ahead) const {
    for (std::int64_t channel = 0; channel < stage_.channels(); channel += P::kWidth) {
      const Matrix target = share.from(first, channel);
      multiply<P>(factors_.from(first, begin * kPanelWords), count,
                  rows_.from(begin * kPanelWords, channel), (end - begin) * kPanelWords, scale,
                  spare == nullptr ? target : Matrix{spare, P::kWidth}, ahead);
      for (std::int64_t key = 0; spare != nullptr && key < count; ++key) {
        add(spare + key * P::kWidth, P::kWidth, target.row(key));
      }
    }
  }

  /// Adds a row of `share` for each of `keys` to the relay's sums from `offset` on. The last block
  /// to see a key writes its row of `gradient`.
  void hand_on(Matrix share, KeyRange keys, const Relay::Leg& leg, std::int64_t offset,
               const Head& head, const Placed<void>& gradient) const {
    const std::int64_t channels = stage_.channels();
    for (std::int64_t key = keys.begin; key < keys.end; ++key) {
      float* const row = share.row(key - keys.begin);
      if (leg.follows(key)) add(leg.sums(key) + offset, channels, row);
      if (leg.precedes(key)) {
        copy_floats(row, channels, leg.sums(key) + offset);
      } else {
        narrow(row, channels, head.operation->dtype, head.key_in(gradient, key));
      }
    }
  }

  /// `hand_on` for a share of zeros.
  HWY_NOINLINE void hand_on_zeros(KeyRange keys, const Relay::Leg& leg, std::int64_t offset,
                                  const Head& head, const Placed<void>& gradient) const {
    const std::int64_t channels = stage_.channels();
    for (std::int64_t key = keys.begin; key < keys.end; ++key) {
      if (leg.precedes(key)) {
        if (!leg.follows(key)) std::fill_n(leg.sums(key) + offset, channels, 0.0F);
      } else if (leg.follows(key)) {
        narrow(leg.sums(key) + offset, channels, gradient.dtype, head.key_in(gradient, key));
      } else {
        std::memset(head.key_in(gradient, key), 0, channels * size_of(gradient.dtype));
      }
    }
  }

  /// Lists the rows that `hand_on` will read and write.
  void announce(KeyRange keys, const Relay::Leg& leg, std::int64_t offset, const Head& head,
                const Placed<void>& gradient, Lookahead& ahead) const {
    const std::int64_t channels = stage_.channels();
    for (std::int64_t key = keys.begin; key < keys.end; ++key) {
      if (leg.follows(key) || leg.precedes(key)) {
        ahead.add(leg.sums(key) + offset, channels * size_of(DType::f32));
      }
      if (!leg.precedes(key)) {
        ahead.add(head.key_in(gradient, key), channels * size_of(head.operation->dtype));
      }
    }
  }

  /// Writes zeros for the keys before `end`, which no row sees.
  void clear_unseen(std::int64_t end, const Head& head, const Placed<void>& gradient) const {
    const std::int64_t bytes = stage_.channels() * size_of(head.operation->dtype);
    for (std::int64_t key = 0; key < end; ++key) std::memset(head.key_in(gradient, key), 0, bytes);
  }

 private:
  static constexpr std::int64_t kPanelWords = P::kWidth / P::kDepth;

  static void add(const float* HWY_RESTRICT terms, std::int64_t count, float* HWY_RESTRICT sums) {
    for (std::int64_t i = 0; i < count; ++i) sums[i] += terms[i];
  }

  Stage<P> stage_;
  Matrix rows_;     ///< [row][channel], words across the rows.
  Matrix factors_;  ///< [key][row], words along the rows.
};

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
