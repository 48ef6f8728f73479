// The exponential of the softmax.
#if defined(FLOPGATE_EXP2_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_EXP2_INL
#undef FLOPGATE_EXP2_INL
#else
#define FLOPGATE_EXP2_INL
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <numbers>

#include "vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// Replaces each x < 127 by 2^x: exactly 1 at 0, 0 below -115, NaN for NaN. The relative error is
/// below 2.5e-7 with degree 5, and below 1.02e-4 with degree 3. Cutting off early keeps products
/// with the result clear of subnormals, which are slow.
///
/// Each step waits for the one before, so several vectors take them side by side.
template <int kDegree, std::size_t kCount>
HWY_INLINE void exp2_polynomial(Vector (&x)[kCount]) {
  // Minimax fits of 2^fraction on [-1/2, 1/2], with the constant term held at 1.
  constexpr float kCubic[] = {0.0550089512F, 0.24221101F, 0.69328293F, 1};
  constexpr float kQuintic[] = {0.00132647426F, 0.00967151802F, 0.0555073376F,
                                0.24022242F,    0.693146978F,   1};
  static_assert(kDegree == 3 || kDegree == 5);
  const float* const coefficients = kDegree == 3 ? kCubic : kQuintic;

  const Floats d;
  // Adding 1.5 * 2^23 rounds x to an integer n in the low bits; 127 is the exponent's bias.
  const Vector rounder = hn::Set(d, 0x1.8p23F + 127);
  Vector fraction[kCount];
  Vector power[kCount];
  for (std::size_t i = 0; i < kCount; ++i) {
    const Vector rounded = hn::Add(x[i], rounder);
    const auto two_to_n = hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Floats>(), rounded));
    const auto vanishes = hn::Lt(x[i], hn::Set(d, -115.0F));
    fraction[i] = hn::IfThenZeroElse(vanishes, hn::Sub(x[i], hn::Sub(rounded, rounder)));
    x[i] = hn::IfThenZeroElse(vanishes, hn::BitCast(d, two_to_n));
    power[i] = hn::Set(d, coefficients[0]);
  }
#pragma GCC unroll 8
  for (int term = 1; term <= kDegree; ++term) {
    for (std::size_t i = 0; i < kCount; ++i) {
      power[i] = hn::MulAdd(power[i], fraction[i], hn::Set(d, coefficients[term]));
    }
  }
  for (std::size_t i = 0; i < kCount; ++i) x[i] = hn::Mul(power[i], x[i]);
}

template <int kDegree>
HWY_INLINE Vector exp2_polynomial(Vector x) {
  Vector one[] = {x};
  exp2_polynomial<kDegree>(one);
  return one[0];
}

/// The x for which 2^x is e^(score - offset). Subtracting first keeps large scores accurate.
HWY_INLINE Vector exponent_of(Vector score, Vector offset) {
  return hn::Mul(hn::Sub(score, offset), hn::Set(Floats(), std::numbers::log2e_v<float>));
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
