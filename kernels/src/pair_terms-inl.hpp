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

#include "panels-inl.hpp"
#include "row_terms-inl.hpp"
#include "stage-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

template <typename P>
class PairTerms {
 public:
  PairTerms(const Operation& operation, Arena& arena) {
    if (!operation.has_pair_terms()) return;
    rows_ = Stage<P>::take_matrix(arena, P::kWidth, kTileKeys);
    lines_ = {arena.take(kTileKeys * P::kWidth), P::kWidth};
  }

  /// Adds the bias to a line of scores for each of `keys`, and hides the block mask's `holes`.
  /// A hidden score is minus infinity even if it was NaN.
  HWY_NOINLINE void add(const Block& rows, KeyRange keys, bool holes, float* scores) const {
    for (std::int64_t lane = 0; lane < P::kWidth; ++lane) {
      if (lane < rows.size()) {
        load_terms(*rows.head, rows.begin + lane, keys, holes, rows_.row(lane));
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
  Matrix rows_;   ///< [row][key]
  Matrix lines_;  ///< [key][kWidth]
};

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
