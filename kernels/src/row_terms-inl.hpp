// What the bias and the block mask add to one row's scores.
#if defined(FLOPGATE_ROW_TERMS_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_ROW_TERMS_INL
#undef FLOPGATE_ROW_TERMS_INL
#else
#define FLOPGATE_ROW_TERMS_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <limits>

#include "convert-inl.hpp"
#include "mask_rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

inline constexpr float kHiddenScore = -std::numeric_limits<float>::infinity();

/// Hides those of `count` terms, for the keys from `first` on, whose block of keys has a zero
/// entry.
inline void hide_terms(const std::uint8_t* HWY_RESTRICT entries, std::int64_t block,
                       std::int64_t first, std::int64_t count, float* HWY_RESTRICT terms) {
  if (block > 1) {
    for (std::int64_t entry = first / block; entry * block < first + count; ++entry) {
      if (entries[entry] != 0) continue;
      const KeyRange keys =
          intersect({0, count}, {entry * block - first, (entry + 1) * block - first});
      std::fill_n(terms + keys.begin, keys.size(), kHiddenScore);
    }
    return;
  }
  const Floats d;
  const hn::RebindToSigned<Floats> numbers;
  std::int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const auto bytes = hn::LoadU(hn::Rebind<std::uint8_t, Floats>(), entries + first + i);
    const auto hidden = hn::RebindMask(d, hn::Eq(hn::PromoteTo(numbers, bytes), hn::Zero(numbers)));
    hn::Store(hn::IfThenElse(hidden, hn::Set(d, kHiddenScore), hn::Load(d, terms + i)), d,
              terms + i);
  }
  for (; i < count; ++i) {
    if (entries[first + i] == 0) terms[i] = kHiddenScore;
  }
}

/// Writes a term for each of `keys` to aligned memory: the bias, or zero without one and beyond the
/// last key. With `holes`, it is minus infinity where the block mask hides the key.
inline void load_terms(const Head& head, std::int64_t row, KeyRange keys, bool holes,
                       float* HWY_RESTRICT terms) {
  const CheckedModifiers& modifiers = head.operation->modifiers;
  const Placed<const void>& bias = modifiers.bias;
  const std::int64_t count = std::min(keys.end, head.key_len) - keys.begin;
  const std::int64_t biased = bias.data == nullptr ? 0 : count;
  if (biased > 0) widen(bias.dtype, head.pair_in(bias, row, keys.begin), count, terms);
  std::fill(terms + biased, terms + keys.size(), 0.0F);
  if (!holes) return;
  hide_terms(mask_entries(head, row), modifiers.block_keys, head.first_key + keys.begin, count,
             terms);
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
