// The soft cap of a score.
#if defined(FLOPGATE_TANH_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_TANH_INL
#undef FLOPGATE_TANH_INL
#else
#define FLOPGATE_TANH_INL
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// tanh(x), with a relative error below 4e-7. NaN stays NaN.
HWY_INLINE Vector tanh_rational(Vector x) {
  // A minimax fit of tanh(x) / x by powers of x^2, up to x = 9. Beyond that, tanh rounds to 1.
  constexpr float kAbove[] = {1.34198279e-8F, 2.06612676e-5F, 0.00349899638F, 0.133839801F, 1};
  constexpr float kBelow[] = {7.80473215e-7F, 0.000329103874F, 0.0258902069F, 0.46717301F, 1};
  const Floats d;
  const Vector square = hn::Mul(x, x);
  Vector above = hn::Set(d, kAbove[0]);
  Vector below = hn::Set(d, kBelow[0]);
#pragma GCC unroll 4
  for (int term = 1; term <= 4; ++term) {
    above = hn::MulAdd(above, square, hn::Set(d, kAbove[term]));
    below = hn::MulAdd(below, square, hn::Set(d, kBelow[term]));
  }
  return hn::IfThenElse(hn::Gt(square, hn::Set(d, 81.0F)), hn::CopySignToAbs(hn::Set(d, 1.0F), x),
                        hn::Div(hn::Mul(above, x), below));
}

/// Replaces each of `count` floats, whole vectors of them, by cap tanh(x). Unless it is null,
/// `slopes` receives the derivatives of tanh.
inline void soft_cap(float* scores, std::int64_t count, float cap, float* slopes) {
  const Floats d;
  for (std::int64_t at = 0; at < count; at += kLanes) {
    const Vector ratio = tanh_rational(hn::Load(d, scores + at));
    hn::Store(hn::Mul(ratio, hn::Set(d, cap)), d, scores + at);
    if (slopes != nullptr) hn::Store(hn::NegMulAdd(ratio, ratio, hn::Set(d, 1.0F)), d, slopes + at);
  }
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
