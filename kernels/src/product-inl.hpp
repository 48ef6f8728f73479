// Matrix times panel, which is both products of attention: K by the queries gives the scores, and
// V transposed by the weights gives the output. Elements of the matrix are broadcast from where
// they lie, so K and V are never packed, and no head size is special.
#if defined(FLOPGATE_PRODUCT_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_PRODUCT_INL
#undef FLOPGATE_PRODUCT_INL
#else
#define FLOPGATE_PRODUCT_INL
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "panel-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// Rows per micro-kernel: 12 sums in AVX2's 16 registers, 16 in AVX-512's 32.
inline constexpr int kMicroRows = kLanes == 16 ? 8 : 6;

struct Matrix {
  const float* data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_stride;
  std::int64_t column_stride;
};

/// Ends a product by overwriting the result.
struct Overwrite {
  float* result;

  HWY_INLINE void operator()(std::int64_t row, std::int64_t lane, Vector sum) const {
    hn::Store(sum, Floats(), result + row * kPanelWidth + lane);
  }
};

/// Ends a product by adding it to the result, which is first scaled lane by lane.
struct RescaleAndAdd {
  float* result;
  const Line* factors;

  HWY_INLINE void operator()(std::int64_t row, std::int64_t lane, Vector sum) const {
    const Floats d;
    float* const at = result + row * kPanelWidth + lane;
    hn::Store(hn::MulAdd(hn::Load(d, at), hn::Load(d, factors->lanes + lane), sum), d, at);
  }
};

/// The micro-kernel: kRows rows of the product from `first_row` on, summed in registers.
template <int kRows, typename Finish>
HWY_INLINE void multiply_rows(const Matrix& matrix, std::int64_t first_row, const float* panel,
                              const Finish& finish) {
  static_assert(kPanelVectors == 2);
  const Floats d;
  Vector low[kRows];
  Vector high[kRows];
#pragma GCC unroll 8
  for (int row = 0; row < kRows; ++row) low[row] = high[row] = hn::Zero(d);

  const float* const elements = matrix.data + first_row * matrix.row_stride;
#pragma GCC unroll 2
  for (std::int64_t column = 0; column < matrix.columns; ++column) {
    const Vector line_low = hn::Load(d, panel + column * kPanelWidth);
    const Vector line_high = hn::Load(d, panel + column * kPanelWidth + kLanes);
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
      const Vector element =
          hn::Set(d, elements[row * matrix.row_stride + column * matrix.column_stride]);
      low[row] = hn::MulAdd(element, line_low, low[row]);
      high[row] = hn::MulAdd(element, line_high, high[row]);
    }
  }
#pragma GCC unroll 8
  for (int row = 0; row < kRows; ++row) {
    finish(first_row + row, 0, low[row]);
    finish(first_row + row, kLanes, high[row]);
  }
}

/// Multiplies `matrix` by a panel of one line per column, and gives each sum to `finish`.
template <typename Finish>
HWY_INLINE void multiply(const Matrix& matrix, const float* panel, const Finish& finish) {
  std::int64_t row = 0;
  for (; row + kMicroRows <= matrix.rows; row += kMicroRows) {
    multiply_rows<kMicroRows>(matrix, row, panel, finish);
  }
  if (row + 4 <= matrix.rows) {
    multiply_rows<4>(matrix, row, panel, finish);
    row += 4;
  }
  if (row + 2 <= matrix.rows) {
    multiply_rows<2>(matrix, row, panel, finish);
    row += 2;
  }
  if (row < matrix.rows) multiply_rows<1>(matrix, row, panel, finish);
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
