// A hidden key has a weight of zero, and zero times NaN or infinity is NaN. Where such elements
// occur, a slower product stands in for the usual one.
#if defined(FLOPGATE_NON_FINITE_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_NON_FINITE_INL
#undef FLOPGATE_NON_FINITE_INL
#else
#define FLOPGATE_NON_FINITE_INL
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "multiply-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// Whether the first `columns` words of `rows` rows hold only finite elements.
template <typename P>
HWY_NOINLINE bool all_finite(Matrix matrix, std::int64_t rows, std::int64_t columns) {
  const Floats d;
  const Vector zero = hn::Zero(d);
  const std::int64_t whole = columns - columns % kLanes;
  Vector marks = zero;
  for (std::int64_t row = 0; row < rows; ++row) {
    const float* const words = matrix.row(row);
    for (std::int64_t at = 0; at < whole; at += kLanes) {
      marks = hn::Or(marks, P::dot(hn::Load(d, words + at), zero, zero));
    }
    for (std::int64_t at = whole; at < columns; ++at) {
      marks = hn::Or(marks, P::dot(hn::Set(d, words[at]), zero, zero));
    }
  }
  return hn::AllTrue(d, hn::Eq(marks, zero));
}

/// `add_transposed_product`, to the bit, except that a zero in `lines` times anything is zero.
template <typename P>
HWY_NOINLINE void add_guarded_product(Matrix matrix, std::int64_t columns, float* lines,
                                      std::int64_t count, float* panel, Lookahead& /*ahead*/) {
  const Floats d;
  for (std::int64_t column = 0; column < columns; ++column) {
    for (std::int64_t lane = 0; lane < P::kWidth; lane += kLanes) {
      Vector sum = hn::Zero(d);
      for (std::int64_t i = 0; i < count; ++i) {
        const Vector factors = hn::Load(d, lines + i * P::kWidth + lane);
        sum = P::dot(P::unless_zero(hn::Set(d, matrix.row(i)[column]), factors), factors, sum);
      }
      float* const at = panel + column * P::kWidth + lane;
      hn::Store(hn::Add(hn::Load(d, at), sum), d, at);
    }
  }
}

template <typename P>
auto transposed_product(bool guarded) {
  return guarded ? &add_guarded_product<P> : &add_transposed_product<P>;
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
