// The tensors with an element for each query and key: the bias, its gradient and the block mask.
// Their rows are queries, where a panel's lines are keys, so each tile of them is transposed.
#if defined(FLOPGATE_PAIR_TERMS_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_PAIR_TERMS_INL
#undef FLOPGATE_PAIR_TERMS_INL
#else
#define FLOPGATE_PAIR_TERMS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <limits>

#include "panels-inl.hpp"
#include "stage-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

inline constexpr float kHiddenScore = -std::numeric_limits<float>::infinity();

template <typename P>
class PairTerms {
 public:
  PairTerms(const Operation& operation, Arena& arena) : modifiers_(operation.modifiers) {
    if (!operation.has_pair_terms()) return;
    rows_ = Stage<P>::take_matrix(arena, P::kWidth, kTileKeys);
    lines_ = {arena.take(kTileKeys * P::kWidth), P::kWidth};
  }

  /// Adds the bias to a line of scores for each of `keys`, and hides the block mask's `holes`.
  /// A hidden score is minus infinity even if it was NaN.
  HWY_NOINLINE void add(const Block& rows, KeyRange keys, bool holes, float* scores) const {
    for (std::int64_t lane = 0; lane < P::kWidth; ++lane) {
      if (lane < rows.size()) {
        load_row(*rows.head, rows.begin + lane, keys, holes, rows_.row(lane));
      } else {
        std::fill_n(rows_.row(lane), keys.size(), kHiddenScore);
      }
    }
    transpose(rows_, P::kWidth, keys.size(), lines_);
    const Floats d;
    for (std::int64_t at = 0; at < keys.size() * P::kWidth; at += kLanes) {
      const Vector term = hn::Load(d, lines_.data + at);
      const auto hidden = hn::Eq(term, hn::Set(d, kHiddenScore));
      hn::Store(hn::IfThenElse(hidden, term, hn::Add(hn::Load(d, scores + at), term)), d,
                scores + at);
    }
  }

  /// Writes a line for each of `keys` to a tensor shaped like the bias.
  HWY_NOINLINE void store(float* lines, const Block& rows, KeyRange keys,
                          const Placed<void>& tensor) const {
    const std::int64_t count = std::min(keys.end, rows.head->key_len) - keys.begin;
    transpose({lines, P::kWidth}, count, rows.size(), rows_);
    for (std::int64_t lane = 0; lane < rows.size(); ++lane) {
      narrow(rows_.row(lane), count, tensor.dtype,
             rows.head->pair_in(tensor, rows.begin + lane, keys.begin));
    }
  }

 private:
  void load_row(const Head& head, std::int64_t row, KeyRange keys, bool holes,
                float* HWY_RESTRICT terms) const {
    const Placed<const void>& bias = modifiers_.bias;
    const std::int64_t count = std::min(keys.end, head.key_len) - keys.begin;
    const std::int64_t biased = bias.data == nullptr ? 0 : count;
    if (biased > 0) widen(bias.dtype, head.pair_in(bias, row, keys.begin), count, terms);
    std::fill(terms + biased, terms + keys.size(), 0.0F);
    if (holes) hide(mask_entries(head, row), head.first_key + keys.begin, count, terms);
  }

  void hide(const std::uint8_t* HWY_RESTRICT entries, std::int64_t first, std::int64_t count,
            float* HWY_RESTRICT terms) const {
    const std::int64_t block = modifiers_.block_keys;
    if (block == 1) {
      const hn::RebindToSigned<Floats> numbers;
      std::int64_t i = 0;
      for (; i + kLanes <= count; i += kLanes) {
        const auto bytes = hn::LoadU(hn::Rebind<std::uint8_t, Floats>(), entries + first + i);
        const auto hidden = hn::Eq(hn::PromoteTo(numbers, bytes), hn::Zero(numbers));
        hn::Store(hn::IfThenElse(hn::RebindMask(Floats(), hidden), hn::Set(Floats(), kHiddenScore),
                                 hn::Load(Floats(), terms + i)),
                  Floats(), terms + i);
      }
      for (; i < count; ++i) {
        if (entries[first + i] == 0) terms[i] = kHiddenScore;
      }
      return;
    }
    for (std::int64_t entry = first / block; entry * block < first + count; ++entry) {
      if (entries[entry] != 0) continue;
      const KeyRange keys =
          intersect({0, count}, {entry * block - first, (entry + 1) * block - first});
      std::fill_n(terms + keys.begin, keys.size(), kHiddenScore);
    }
  }

  const CheckedModifiers& modifiers_;
  Matrix rows_;   ///< [row][key]
  Matrix lines_;  ///< [key][kWidth]
};

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
