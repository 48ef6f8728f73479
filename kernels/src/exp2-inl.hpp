// The exponential of the softmax.
#if defined(FLOPGATE_EXP2_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_EXP2_INL
#undef FLOPGATE_EXP2_INL
#else
#define FLOPGATE_EXP2_INL
#endif

#include <hwy/highway.h>

#include "vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// 2^x for x < 127; exactly 1 at 0, 0 below -115, NaN for NaN. The relative error is below 2.5e-7
/// with degree 5, and below 1.02e-4 with degree 3. Cutting off early keeps products with the result
/// clear of subnormals, which are slow.
template <int kDegree>
HWY_INLINE Vector exp2_polynomial(Vector x) {
  static_assert(kDegree == 3 || kDegree == 5);
  const Floats d;
  // Adding 1.5 * 2^23 rounds x to an integer n in the low bits; 127 is the exponent's bias.
  const Vector rounder = hn::Set(d, 0x1.8p23F + 127);
  const Vector rounded = hn::Add(x, rounder);
  const Vector fraction = hn::Sub(x, hn::Sub(rounded, rounder));
  const Vector two_to_n =
      hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Floats>(), rounded)));

  // Minimax fits of 2^fraction on [-1/2, 1/2], with the constant term held at 1.
  Vector power = hn::Set(d, kDegree == 5 ? 0.00132647426F : 0.0550089512F);
  if constexpr (kDegree == 5) {
    power = hn::MulAdd(power, fraction, hn::Set(d, 0.00967151802F));
    power = hn::MulAdd(power, fraction, hn::Set(d, 0.0555073376F));
  }
  power = hn::MulAdd(power, fraction, hn::Set(d, kDegree == 5 ? 0.24022242F : 0.24221101F));
  power = hn::MulAdd(power, fraction, hn::Set(d, kDegree == 5 ? 0.693146978F : 0.69328293F));
  power = hn::MulAdd(power, fraction, hn::Set(d, 1.0F));
  return hn::IfThenZeroElse(hn::Lt(x, hn::Set(d, -115.0F)), hn::Mul(power, two_to_n));
}

/// e^(x - offset). Subtracting first keeps large scores accurate.
template <int kDegree>
HWY_INLINE Vector exp_above(Vector x, Vector offset) {
  constexpr float kLog2E = 1.44269504F;
  return exp2_polynomial<kDegree>(hn::Mul(hn::Sub(x, offset), hn::Set(Floats(), kLog2E)));
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
