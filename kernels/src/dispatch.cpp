// Highway includes this file once per instruction set.
#include "dispatch.hpp"

#include <cstdlib>
#include <string_view>

#include "targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "dispatch.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/highway.h>

#include "kernels-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

void choose_kernels([[maybe_unused]] bool pairs_wanted, Kernels* kernels) {
  *kernels = kernels_for<FloatProducts<NativeGeometry>>();
#if HWY_TARGET == HWY_AVX3
  if (pairs_wanted && __builtin_cpu_supports("avx512bf16")) {
    *kernels = kernels_for<PairProducts<NativeGeometry, NativePairDot>>();
  }
#endif
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flopgate::attention::detail {

HWY_EXPORT(choose_kernels);

Kernels best_kernels(DType dtype) {
  static const bool pairs_allowed = [] {
    const char* const setting = std::getenv("FLOPGATE_NATIVE_BF16");
    return setting == nullptr || std::string_view(setting) != "0";
  }();
  Kernels kernels{};
  HWY_DYNAMIC_DISPATCH(choose_kernels)(pairs_allowed && dtype == DType::bf16, &kernels);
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
