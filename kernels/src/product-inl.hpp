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

/// Rows per micro-kernel: 12 sums in AVX2's 16 registers, 24 in AVX-512's 32.
inline constexpr int kMicroRows = kLanes == 16 ? 8 : 4;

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
  const Floats d;
  // Fully unrolled, the array lives in registers and repeated loads are merged.
  Vector sums[kRows * kPanelVectors];
#pragma GCC unroll 32
  for (Vector& sum : sums) sum = hn::Zero(d);

  const float* const elements = matrix.data + first_row * matrix.row_stride;
#pragma GCC unroll 2
  for (std::int64_t column = 0; column < matrix.columns; ++column) {
#pragma GCC unroll 32
    for (int i = 0; i < kRows * kPanelVectors; ++i) {
      const float element =
          elements[i / kPanelVectors * matrix.row_stride + column * matrix.column_stride];
      const Vector line = hn::Load(d, panel + column * kPanelWidth + i % kPanelVectors * kLanes);
      sums[i] = hn::MulAdd(hn::Set(d, element), line, sums[i]);
    }
  }
#pragma GCC unroll 32
  for (int i = 0; i < kRows * kPanelVectors; ++i) {
    finish(first_row + i / kPanelVectors, i % kPanelVectors * kLanes, sums[i]);
  }
}

/// Multiplies `matrix` by a panel of one line per column, and gives each sum to `finish`.
template <typename Finish>
HWY_INLINE void multiply(const Matrix& matrix, const float* panel, const Finish& finish) {
  std::int64_t row = 0;
  for (; row + kMicroRows <= matrix.rows; row += kMicroRows) {
    multiply_rows<kMicroRows>(matrix, row, panel, finish);
  }
  if (kMicroRows > 4 && row + 4 <= matrix.rows) {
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
