// The softmax of one split, whose scores are all known before any weight is needed.
#if defined(FLOPGATE_DECODE_SOFTMAX_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_DECODE_SOFTMAX_INL
#undef FLOPGATE_DECODE_SOFTMAX_INL
#else
#define FLOPGATE_DECODE_SOFTMAX_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <span>

#include "paged/split.hpp"
#include "src/exp2-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// Combines the lanes of each head into `results`; lane i is of head i % heads.
template <typename Combine>
HWY_INLINE void fold_lanes(Vector vector, std::int64_t heads, float* results, Combine combine) {
  HWY_ALIGN float lanes[kLanes];
  hn::Store(vector, Floats(), lanes);
  for (std::int64_t i = kLanes - 1; i >= heads; --i) {
    lanes[i - heads] = combine(lanes[i - heads], lanes[i]);
  }
  std::copy_n(lanes, heads, results);
}

/// Turns whole steps of scores, [key][heads], into weights, and gives each head's max and sum.
inline void softmax(std::span<float> scores, std::int64_t heads, float* max, float* sum) {
  const Floats d;
  Vector largest = hn::Set(d, std::numeric_limits<float>::lowest());
  for (std::size_t at = 0; at < scores.size(); at += kLanes) {
    largest = hn::Max(largest, hn::Load(d, &scores[at]));
  }
  fold_lanes(largest, heads, max, [](float a, float b) { return std::max(a, b); });
  HWY_ALIGN float offsets[kLanes];
  for (std::int64_t i = 0; i < kLanes; ++i) offsets[i] = max[i % heads];

  constexpr std::size_t kAbreast = std::min<std::size_t>(kStepKeys / kLanes, 4);
  Vector total = hn::Zero(d);
  for (std::size_t at = 0; at < scores.size(); at += kAbreast * kLanes) {
    Vector weights[kAbreast];
    for (std::size_t i = 0; i < kAbreast; ++i) {
      weights[i] = exponent_of(hn::Load(d, &scores[at + i * kLanes]), hn::Load(d, offsets));
    }
    exp2_polynomial<5>(weights);
    for (std::size_t i = 0; i < kAbreast; ++i) hn::Store(weights[i], d, &scores[at + i * kLanes]);
    for (std::size_t i = 1; i < kAbreast; ++i) weights[0] = hn::Add(weights[0], weights[i]);
    total = hn::Add(total, weights[0]);
  }
  fold_lanes(total, heads, sum, std::plus());
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
