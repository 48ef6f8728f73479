// The exponential of the softmax.
#if defined(FLOPGATE_EXP2_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_EXP2_INL
#undef FLOPGATE_EXP2_INL
#else
#define FLOPGATE_EXP2_INL
#endif

#include <hwy/highway.h>

#include <span>

#include "panel-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// 2^x for x <= 0, with a relative error below 2.5e-7; exactly 1 at 0, 0 below -125, NaN for NaN.
HWY_INLINE Vector exp2_nonpositive(Vector x) {
  const Floats d;
  // Adding 1.5 * 2^23 rounds x to an integer n in the low bits; 127 is the exponent's bias.
  const Vector rounder = hn::Set(d, 0x1.8p23F + 127);
  const Vector rounded = hn::Add(x, rounder);
  const Vector fraction = hn::Sub(x, hn::Sub(rounded, rounder));
  const Vector two_to_n =
      hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Floats>(), rounded)));

  // Minimax fit of 2^fraction on [-1/2, 1/2], with the constant term held at 1.
  Vector power = hn::Set(d, 0.00132647426F);
  power = hn::MulAdd(power, fraction, hn::Set(d, 0.00967151802F));
  power = hn::MulAdd(power, fraction, hn::Set(d, 0.0555073376F));
  power = hn::MulAdd(power, fraction, hn::Set(d, 0.24022242F));
  power = hn::MulAdd(power, fraction, hn::Set(d, 0.693146978F));
  power = hn::MulAdd(power, fraction, hn::Set(d, 1.0F));
  return hn::IfThenZeroElse(hn::Lt(x, hn::Set(d, -125.0F)), hn::Mul(power, two_to_n));
}

/// Replaces each value by its `exp2_nonpositive`.
inline void exp2_in_place(std::span<float> values) {
  const Floats d;
  for (float& value : values) value = hn::GetLane(exp2_nonpositive(hn::Set(d, value)));
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
