// Matrix times lines, which is every product of attention. Words of the matrix are broadcast, so
// no head size is special. Each sum runs in one order, whatever else is computed with it.
#if defined(FLOPGATE_MULTIPLY_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_MULTIPLY_INL
#undef FLOPGATE_MULTIPLY_INL
#else
#define FLOPGATE_MULTIPLY_INL
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "lookahead.hpp"
#include "products-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// Words in rows that lie `pitch` apart.
struct Matrix {
  float* data = nullptr;
  std::int64_t pitch = 0;

  float* row(std::int64_t index) const { return data + index * pitch; }
  Matrix from(std::int64_t first_row, std::int64_t first_column = 0) const {
    return {row(first_row) + first_column, pitch};
  }
};

/// The micro-kernel. Line r of `sums` becomes the sum over i of words[r * row_step + i * step]
/// times line i. Fully unrolled, the array lives in registers and repeated loads are merged.
template <typename P, int kRows>
HWY_INLINE void sum_products(const float* words, std::int64_t row_step, std::int64_t step,
                             Matrix lines, std::int64_t count,
                             Vector (&sums)[kRows * P::kVectors]) {
  const Floats d;
#pragma GCC unroll 32
  for (Vector& sum : sums) sum = hn::Zero(d);
  const float* line = lines.data;
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < count; ++i, words += step, line += lines.pitch) {
#pragma GCC unroll 32
    for (int s = 0; s < kRows * P::kVectors; ++s) {
      sums[s] = P::dot(hn::Set(d, words[s / P::kVectors * row_step]),
                       hn::Load(d, line + s % P::kVectors * kLanes), sums[s]);
    }
  }
}

/// Overwrites `rows` lines of `result` with `factor` times `matrix` times `count` lines. `rows` is
/// a multiple of the micro-kernel's height.
template <typename P>
HWY_NOINLINE void multiply(Matrix matrix, std::int64_t rows, Matrix lines, std::int64_t count,
                           float factor, Matrix result, Lookahead& ahead) {
  const Floats d;
  for (std::int64_t row = 0; row < rows; row += P::kHeight) {
    ahead.step();
    Vector sums[P::kHeight * P::kVectors];
    sum_products<P, P::kHeight>(matrix.row(row), matrix.pitch, 1, lines, count, sums);
#pragma GCC unroll 32
    for (int s = 0; s < P::kHeight * P::kVectors; ++s) {
      hn::Store(hn::Mul(sums[s], hn::Set(d, factor)), d,
                result.row(row + s / P::kVectors) + s % P::kVectors * kLanes);
    }
  }
}

template <typename P, int kColumns>
HWY_INLINE void add_columns(Matrix matrix, std::int64_t column, float* lines, std::int64_t count,
                            float* panel) {
  const Floats d;
  Vector sums[kColumns * P::kVectors];
  sum_products<P, kColumns>(matrix.data + column, 1, matrix.pitch, {lines, P::kWidth}, count, sums);
#pragma GCC unroll 32
  for (int s = 0; s < kColumns * P::kVectors; ++s) {
    float* const at = panel + column * P::kWidth + s * kLanes;
    hn::Store(hn::Add(hn::Load(d, at), sums[s]), d, at);
  }
}

/// Adds the transpose of `count` rows of `matrix` times as many lines to a panel with a line for
/// each column. An odd number of columns is rounded up.
template <typename P>
HWY_NOINLINE void add_transposed_product(Matrix matrix, std::int64_t columns, float* lines,
                                         std::int64_t count, float* panel, Lookahead& ahead) {
  columns = round_up(columns, 2);
  // Two columns are too few sums to hide the latency, so a last eight go as two fours.
  const std::int64_t kept = P::kHeight == 6 && columns % 6 == 2 ? 8 : 0;
  std::int64_t column = 0;
  for (; column + P::kHeight + kept <= columns; column += P::kHeight) {
    ahead.step();
    add_columns<P, P::kHeight>(matrix, column, lines, count, panel);
  }
  for (; column + 4 <= columns; column += 4) add_columns<P, 4>(matrix, column, lines, count, panel);
  if (column < columns) add_columns<P, 2>(matrix, column, lines, count, panel);
}

/// Turns `count` lines of floats into lines of words, in place.
template <typename P>
void pack_lines(float* lines, std::int64_t count) {
  if constexpr (P::kDepth > 1) {
    for (std::int64_t line = 0; line < count / P::kDepth; ++line) {
      for (std::int64_t lane = 0; lane < P::kWidth; lane += kLanes) {
        hn::Store(P::pack(lines + line * P::kDepth * P::kWidth + lane, P::kWidth), Floats(),
                  lines + line * P::kWidth + lane);
      }
    }
  }
}

/// Makes a row of words from the lanes of each line. Word i of a pair holds lanes i and
/// i + kWidth / 2, so that nothing moves across lanes.
template <typename P>
void pack_lanes(const float* lines, std::int64_t count, Matrix words) {
  constexpr std::int64_t kWords = P::kWidth / P::kDepth;
  for (std::int64_t line = 0; line < count; ++line) {
    for (std::int64_t lane = 0; lane < kWords; lane += kLanes) {
      hn::Store(P::pack(lines + line * P::kWidth + lane, kWords), Floats(), words.row(line) + lane);
    }
  }
}

/// Multiplies each lane of `count` lines by its factor. A factor of zero gives zeros, even for NaN.
template <typename P>
void scale_lines(float* lines, std::int64_t count, const typename P::Line& factors) {
  const Floats d;
  for (std::int64_t lane = 0; lane < P::kWidth; lane += kLanes) {
    const Vector factor = hn::Load(d, factors.lanes + lane);
    const auto drop = hn::Eq(factor, hn::Zero(d));
    for (float* at = lines + lane; at < lines + count * P::kWidth; at += P::kWidth) {
      hn::Store(hn::IfThenZeroElse(drop, hn::Mul(hn::Load(d, at), factor)), d, at);
    }
  }
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
