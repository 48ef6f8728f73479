// The vector of floats that all kernels compute with.
#if defined(FLOPGATE_VECTOR_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_VECTOR_INL
#undef FLOPGATE_VECTOR_INL
#else
#define FLOPGATE_VECTOR_INL
#endif

#include <hwy/highway.h>

#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Floats>;

inline constexpr std::int64_t kLanes = hn::MaxLanes(Floats());

/// `factor` times `other`, where zero times anything is zero.
HWY_INLINE Vector guarded_product(Vector factor, Vector other) {
  return hn::IfThenZeroElse(hn::Eq(factor, hn::Zero(Floats())), hn::Mul(factor, other));
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
