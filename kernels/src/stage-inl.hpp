// Moves rows between the caller's tensors and the layouts that the products read. Only this code
// knows of dtypes, strides and pages.
#if defined(FLOPGATE_STAGE_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_STAGE_INL
#undef FLOPGATE_STAGE_INL
#else
#define FLOPGATE_STAGE_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "arena.hpp"
#include "multiply-inl.hpp"
#include "problem.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

inline constexpr std::int64_t kSquare = 4;

/// Transposes a matrix, whose extents are rounded up to multiples of kSquare.
HWY_INLINE void transpose(Matrix from, std::int64_t rows, std::int64_t columns, Matrix to) {
#if HWY_TARGET == HWY_SCALAR
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      to.row(column)[row] = from.row(row)[column];
    }
  }
#else
  const hn::FixedTag<float, kSquare> d;
  for (std::int64_t row = 0; row < rows; row += kSquare) {
    for (std::int64_t column = 0; column < columns; column += kSquare) {
      const auto r0 = hn::Load(d, from.row(row) + column);
      const auto r1 = hn::Load(d, from.row(row + 1) + column);
      const auto r2 = hn::Load(d, from.row(row + 2) + column);
      const auto r3 = hn::Load(d, from.row(row + 3) + column);
      const auto left_even = hn::InterleaveLower(d, r0, r2);
      const auto left_odd = hn::InterleaveLower(d, r1, r3);
      const auto right_even = hn::InterleaveUpper(d, r0, r2);
      const auto right_odd = hn::InterleaveUpper(d, r1, r3);
      hn::Store(hn::InterleaveLower(d, left_even, left_odd), d, to.row(column) + row);
      hn::Store(hn::InterleaveUpper(d, left_even, left_odd), d, to.row(column + 1) + row);
      hn::Store(hn::InterleaveLower(d, right_even, right_odd), d, to.row(column + 2) + row);
      hn::Store(hn::InterleaveUpper(d, right_even, right_odd), d, to.row(column + 3) + row);
    }
  }
#endif
}

/// For tensors whose rows have one number of channels.
template <typename P>
class Stage {
 public:
  explicit Stage(std::int64_t channels) : channels_(channels) {}

  /// For keys or values that may be int8.
  Stage(std::int64_t channels, Arena& arena)
      : channels_(channels), dequantized_(take_matrix(arena, P::kDepth, channels)) {}

  std::int64_t channels() const { return channels_; }

  /// The words along one row.
  std::int64_t words() const { return divide_up(channels_, P::kDepth); }

  /// Room for rows of `columns` words. An odd number of cache lines from row to row spreads a
  /// column over all of the cache's sets.
  static Matrix take_matrix(Arena& arena, std::int64_t rows, std::int64_t columns) {
    const std::int64_t lines = divide_up(round_up(columns, P::kWidth), kCacheLineFloats) | 1;
    return {arena.take(rows * lines * kCacheLineFloats), lines * kCacheLineFloats};
  }

  /// The floats of a panel with a line for each word, and of one with a line for each channel.
  std::int64_t word_panel() const { return round_up(words(), kSquare) * P::kWidth; }
  std::int64_t float_panel() const { return round_up(channels_, kSquare) * P::kWidth; }

  /// Fills a panel with words along `rows`, and its spare lanes with zeros.
  void load_panel(const Placed<const void>& tensor, const Block& rows, Matrix spare,
                  float* panel) const {
    for (std::int64_t lane = 0; lane < P::kWidth; ++lane) {
      along(*rows.head, row_or_null(tensor, rows, lane), spare.row(lane));
    }
    transpose(spare, P::kWidth, words(), {panel, P::kWidth});
  }

  /// Writes a panel of floats to `rows`.
  void store_panel(float* panel, Matrix spare, const Block& rows,
                   const Placed<void>& tensor) const {
    transpose({panel, P::kWidth}, channels_, rows.size(), spare);
    for (std::int64_t lane = 0; lane < rows.size(); ++lane) {
      narrow(spare.row(lane), channels_, rows.head->operation->dtype,
             rows.head->row_in(tensor, rows.begin + lane));
    }
  }

  /// Fills a matrix with words across a panel's `rows`, paired as `pack_lanes` pairs them.
  void load_rows_across(const Placed<const void>& tensor, const Block& rows, Matrix to) const {
    constexpr std::int64_t kWords = P::kWidth / P::kDepth;
    for (std::int64_t word = 0; word < kWords; ++word) {
      std::array<const void*, P::kDepth> from;
      for (int i = 0; i < P::kDepth; ++i) from[i] = row_or_null(tensor, rows, word + i * kWords);
      across(*rows.head, from.data(), to.row(word));
      std::fill(to.row(word) + channels_, to.row(word) + round_up(channels_, P::kWidth), 0.0F);
    }
  }

  /// Fills a matrix with words along `keys`. Those that are not `seen` are zeros, and not read.
  void load_keys_along(const Placed<const void>& tensor, const Head& head, KeyRange keys,
                       KeyRange seen, Matrix to) const {
    for (std::int64_t key = keys.begin; key < keys.end; ++key) {
      along(head, key_or_null(tensor, head, seen, key, 0), to.row(key - keys.begin));
    }
  }

  /// The same with words across neighbouring keys.
  void load_keys_across(const Placed<const void>& tensor, const Head& head, KeyRange keys,
                        KeyRange seen, Matrix to) const {
    for (std::int64_t word = 0; word < keys.size() / P::kDepth; ++word) {
      std::array<const void*, P::kDepth> from;
      for (int i = 0; i < P::kDepth; ++i) {
        from[i] = key_or_null(tensor, head, seen, keys.begin + word * P::kDepth + i, i);
      }
      across(head, from.data(), to.row(word));
    }
  }

 private:
  static const void* row_or_null(const Placed<const void>& tensor, const Block& rows,
                                 std::int64_t lane) {
    return lane < rows.size() ? rows.head->row_in(tensor, rows.begin + lane) : nullptr;
  }

  /// A row in the call's dtype. That of an int8 key lasts until the next with the same `place`.
  const void* key_or_null(const Placed<const void>& tensor, const Head& head, KeyRange seen,
                          std::int64_t key, std::int64_t place) const {
    if (key < seen.begin || key >= seen.end) return nullptr;
    const void* const row = head.key_in(tensor, key);
    if (tensor.dtype != DType::int8) return row;
    dequantize(static_cast<const std::int8_t*>(row), *head.scale_in(tensor, key), channels_,
               head.operation->dtype, dequantized_.row(place));
    return dequantized_.row(place);
  }

  // Both leave a zero after an odd number of channels, as products take columns in twos.
  void along(const Head& head, const void* row, float* to) const {
    to[round_up(words(), 2) - 1] = 0;
    if (row == nullptr) {
      std::fill_n(to, words(), 0.0F);
    } else {
      P::words_along(head.operation->dtype, row, channels_, to);
    }
  }

  void across(const Head& head, const void* const* rows, float* to) const {
    to[round_up(channels_, 2) - 1] = 0;
    P::words_across(head.operation->dtype, rows, channels_, to);
  }

  std::int64_t channels_;
  Matrix dequantized_;  ///< Room for the rows of one word.
};

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
