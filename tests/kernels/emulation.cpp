// Highway includes this file once per instruction set.
#include "kernels/emulation.hpp"

#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_EMU128 | HWY_SCALAR))

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/emulation.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#if HWY_TARGET == HWY_AVX2
#include "src/kernels-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// vdpbf16ps by its definition: the high halves' product is added first, then the low halves'.
struct EmulatedPairDot {
  static HWY_INLINE Vector dot(Vector a, Vector b, Vector sum) {
    return hn::MulAdd(low(a), low(b), hn::MulAdd(high(a), high(b), sum));
  }

  static HWY_INLINE Vector low(Vector words) {
    return hn::BitCast(Floats(), hn::ShiftLeft<16>(hn::BitCast(Bits(), words)));
  }

  static HWY_INLINE Vector high(Vector words) {
    return hn::And(words, hn::BitCast(Floats(), hn::Set(Bits(), 0xFFFF0000)));
  }

  using Bits = hn::RebindToUnsigned<Floats>;
};

void emulate(Kernels* floats, Kernels* pairs) {
  *floats = kernels_for<FloatProducts<WideGeometry>>();
  *pairs = kernels_for<PairProducts<WideGeometry, EmulatedPairDot>>();
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#if HWY_ONCE
namespace flopgate::attention::test {

std::vector<detail::Kernels> emulated_kernels() {
  std::vector<detail::Kernels> kernels;
#if HWY_TARGETS & HWY_AVX2
  if ((hwy::SupportedTargets() & HWY_AVX2) != 0) {
    kernels.resize(2);
    detail::N_AVX2::emulate(&kernels.front(), &kernels.back());
  }
#endif
  return kernels;
}

}  // namespace flopgate::attention::test
#endif
