// Highway includes this file once per instruction set.
#include "dispatch.hpp"

// Each target costs compile time. Those above AVX3 add nothing for f32, SSSE3 is too old to tune
// for, and vectors of unknown size cannot form the micro-kernel's arrays.
#define HWY_DISABLED_TARGETS \
  ((HWY_AVX3 - 1) | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dispatch.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "attend-inl.hpp"
#include "exp2-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

void describe_kernels(Kernels* kernels) {
  *kernels = {HWY_TARGET, hwy::TargetName(HWY_TARGET), &attend, &exp2_in_place};
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flopgate::attention::detail {

HWY_EXPORT(describe_kernels);

Kernels best_kernels() {
  Kernels kernels{};
  HWY_DYNAMIC_DISPATCH(describe_kernels)(&kernels);
  return kernels;
}

std::vector<std::int64_t> usable_targets() {
  std::vector<std::int64_t> targets;
  for (std::int64_t left = hwy::SupportedTargets() & HWY_TARGETS; left != 0; left &= left - 1) {
    targets.push_back(left & -left);
  }
  return targets;
}

}  // namespace flopgate::attention::detail
#endif
