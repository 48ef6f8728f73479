// Rows of a tensor to and from floats.
#if defined(FLOPGATE_CONVERT_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_CONVERT_INL
#undef FLOPGATE_CONVERT_INL
#else
#define FLOPGATE_CONVERT_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "flopgate/half.hpp"
#include "vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

// Without F16C, Highway's conversions of fp16 lose infinities and NaN and do not round.
inline constexpr bool kHasF16c = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2;

HWY_INLINE void copy_floats(const void* from, std::int64_t count, void* to) {
  const Floats d;
  const auto* const source = static_cast<const float*>(from);
  auto* const target = static_cast<float*>(to);
  std::int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) hn::StoreU(hn::LoadU(d, source + i), d, target + i);
  if (i < count) std::memcpy(target + i, source + i, (count - i) * sizeof(float));
}

inline void widen_small(DType dtype, const void* HWY_RESTRICT from, std::int64_t count,
                        float* HWY_RESTRICT to) {
  std::int64_t i = 0;
  if (dtype == DType::int8) {
    for (; i < count; ++i) to[i] = static_cast<const std::int8_t*>(from)[i];
  }
  if (dtype == DType::bf16) {
    for (; i < count; ++i) to[i] = to_float(static_cast<const BFloat16*>(from)[i]);
  }
  if constexpr (kHasF16c) {
    const hn::Rebind<hwy::float16_t, Floats> halves;
    for (; i + kLanes <= count; i += kLanes) {
      const auto part = hn::LoadU(halves, static_cast<const hwy::float16_t*>(from) + i);
      hn::StoreU(hn::PromoteTo(Floats(), part), Floats(), to + i);
    }
  }
  for (; i < count; ++i) to[i] = to_float(static_cast<const Float16*>(from)[i]);
}

inline void narrow_to_half(const float* HWY_RESTRICT from, std::int64_t count, DType dtype,
                           void* HWY_RESTRICT to) {
  std::int64_t i = 0;
  if (dtype == DType::bf16) {
    for (; i < count; ++i) static_cast<BFloat16*>(to)[i].bits = to_bf16(from[i]).bits;
  }
  if constexpr (kHasF16c) {
    const hn::Rebind<hwy::float16_t, Floats> halves;
    for (; i + kLanes <= count; i += kLanes) {
      const auto part = hn::DemoteTo(halves, hn::LoadU(Floats(), from + i));
      hn::StoreU(part, halves, static_cast<hwy::float16_t*>(to) + i);
    }
  }
  for (; i < count; ++i) static_cast<Float16*>(to)[i].bits = to_fp16(from[i]).bits;
}

// A call would cost as much as copying a short row of floats.
HWY_INLINE void widen(DType dtype, const void* from, std::int64_t count, float* to) {
  if (dtype == DType::f32) return copy_floats(from, count, to);
  widen_small(dtype, from, count, to);
}

HWY_INLINE void narrow(const float* from, std::int64_t count, DType dtype, void* to) {
  if (dtype == DType::f32) return copy_floats(from, count, to);
  narrow_to_half(from, count, dtype, to);
}

/// Writes `numbers` times `scale`, rounded to `dtype`.
HWY_NOINLINE inline void dequantize(const std::int8_t* HWY_RESTRICT numbers, float scale,
                                    std::int64_t count, DType dtype, void* HWY_RESTRICT to) {
  constexpr std::int64_t kAtOnce = 128;
  float floats[kAtOnce];
  for (std::int64_t first = 0; first < count; first += kAtOnce) {
    const std::int64_t part = std::min(kAtOnce, count - first);
    for (std::int64_t i = 0; i < part; ++i)
      floats[i] = scale * static_cast<float>(numbers[first + i]);
    narrow(floats, part, dtype, static_cast<std::byte*>(to) + first * size_of(dtype));
  }
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
