// The online softmax of a panel.
#if defined(FLOPGATE_SOFTMAX_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_SOFTMAX_INL
#undef FLOPGATE_SOFTMAX_INL
#else
#define FLOPGATE_SOFTMAX_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "exp2-inl.hpp"
#include "multiply-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// Replaces each score in an even number of lines by e^(score - offset), and returns their sums.
template <typename P>
HWY_INLINE typename P::Line exponentiate(float* scores, std::int64_t keys,
                                         const typename P::Line& offsets) {
  constexpr int kAtOnce = 2 * P::kVectors;
  const Floats d;
  Vector sums[P::kVectors];
  for (Vector& sum : sums) sum = hn::Zero(d);
  for (float* at = scores; at < scores + keys * P::kWidth; at += kAtOnce * kLanes) {
    Vector weights[kAtOnce];
    for (int i = 0; i < kAtOnce; ++i) {
      weights[i] = exponent_of(hn::Load(d, at + i * kLanes),
                               hn::Load(d, offsets.lanes + i % P::kVectors * kLanes));
    }
    exp2_polynomial<P::kExpDegree>(weights);
    for (int i = 0; i < kAtOnce; ++i) {
      hn::Store(weights[i], d, at + i * kLanes);
      sums[i % P::kVectors] = hn::Add(sums[i % P::kVectors], weights[i]);
    }
  }
  typename P::Line line;
  for (int i = 0; i < P::kVectors; ++i) hn::Store(sums[i], d, line.lanes + i * kLanes);
  return line;
}

template <typename P>
class OnlineSoftmax {
 public:
  using Line = typename P::Line;

  void reset() {
    // Finite, so that a row whose scores are all masked never computes inf - inf.
    std::fill_n(offset_.lanes, P::kWidth, std::numeric_limits<float>::lowest());
    sum_ = {};
  }

  /// Turns an even number of lines of scores into weights, and brings the `channels` lines of
  /// earlier weighted values to the same scale.
  void absorb(float* scores, std::int64_t keys, float* values, std::int64_t channels) {
    Line factors;
    if (raise_offsets(scores, keys, factors)) scale_lines<P>(values, channels, factors);
    const Line sums = exponentiate<P>(scores, keys, offset_);
    const Floats d;
    for (std::int64_t lane = 0; lane < P::kWidth; lane += kLanes) {
      const Vector total =
          hn::MulAdd(hn::Load(d, sum_.lanes + lane), hn::Load(d, factors.lanes + lane),
                     hn::Load(d, sums.lanes + lane));
      hn::Store(total, d, sum_.lanes + lane);
    }
  }

  /// Divides the weighted values by the sum of weights, and returns each row's log-sum-exp. Rows
  /// with no weight become 0. A sink is one more weight, whose value is zero.
  Line finish(const Block& rows, float* values, std::int64_t channels) const {
    const float* const sinks = rows.head->operation->modifiers.sinks;
    Line inverses{};
    Line lse{};
    for (std::int64_t lane = 0; lane < rows.size(); ++lane) {
      const double sum = sum_.lanes[lane];
      double offset = offset_.lanes[lane];
      double total = sum;
      double shrink = 1;
      if (sinks != nullptr) {
        const double sink = sinks[rows.head->head_of(rows.begin + lane)];
        const double smaller = std::exp(-std::abs(sink - offset));
        if (sink > offset) shrink = smaller;
        total = sink > offset ? sum * smaller + 1 : sum + smaller;
        offset = std::max(offset, sink);
      }
      inverses.lanes[lane] = sum == 0 ? 0 : static_cast<float>(shrink / total);
      lse.lanes[lane] = static_cast<float>(offset + std::log(total));
    }
    scale_lines<P>(values, channels, inverses);
    return lse;
  }

 private:
  /// A row's offset follows its largest score only once a weight would pass 2^8. Each row decides
  /// for itself, and its factor is otherwise exactly 1. Returns whether any did.
  bool raise_offsets(const float* scores, std::int64_t keys, Line& factors) {
    constexpr float kHeadroom = 8 * std::numbers::ln2_v<float>;
    const Floats d;
    bool any = false;
    for (std::int64_t lane = 0; lane < P::kWidth; lane += kLanes) {
      const Vector old = hn::Load(d, offset_.lanes + lane);
      Vector even = old;
      Vector odd = old;
      for (std::int64_t key = 0; key < keys; key += 2) {
        even = hn::Max(even, hn::Load(d, scores + key * P::kWidth + lane));
        odd = hn::Max(odd, hn::Load(d, scores + (key + 1) * P::kWidth + lane));
      }
      const Vector largest = hn::Max(even, odd);
      const auto raised = hn::Gt(hn::Sub(largest, old), hn::Set(d, kHeadroom));
      const Vector offset = hn::IfThenElse(raised, largest, old);
      hn::Store(offset, d, offset_.lanes + lane);
      hn::Store(exp2_polynomial<5>(exponent_of(old, offset)), d, factors.lanes + lane);
      any = any || !hn::AllFalse(d, raised);
    }
    return any;
  }

  Line offset_;
  Line sum_;
};

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
