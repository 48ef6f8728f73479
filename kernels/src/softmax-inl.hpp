// The online softmax of a panel, in base 2.
#if defined(FLOPGATE_SOFTMAX_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_SOFTMAX_INL
#undef FLOPGATE_SOFTMAX_INL
#else
#define FLOPGATE_SOFTMAX_INL
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <limits>

#include "exp2-inl.hpp"
#include "panel-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

class OnlineSoftmax {
 public:
  OnlineSoftmax() {
    // Finite, so that a row whose scores are all masked never computes inf - inf.
    std::fill_n(max_.lanes, kPanelWidth, std::numeric_limits<float>::lowest());
  }

  /// Turns `keys` lines of scores into weights, and returns the factors that bring sums of earlier
  /// weights to the same scale.
  Line absorb(float* scores, std::int64_t keys) {
    const Floats d;
    Line factors;
    for (std::int64_t lane = 0; lane < kPanelWidth; lane += kLanes) {
      const Vector old_max = hn::Load(d, max_.lanes + lane);
      Vector max = old_max;
      for (std::int64_t key = 0; key < keys; ++key) {
        max = hn::Max(max, hn::Load(d, scores + key * kPanelWidth + lane));
      }
      Vector sum = hn::Zero(d);
      for (std::int64_t key = 0; key < keys; ++key) {
        float* const score = scores + key * kPanelWidth + lane;
        const Vector weight = exp2_nonpositive(hn::Sub(hn::Load(d, score), max));
        hn::Store(weight, d, score);
        sum = hn::Add(sum, weight);
      }
      const Vector factor = exp2_nonpositive(hn::Sub(old_max, max));
      hn::Store(factor, d, factors.lanes + lane);
      hn::Store(max, d, max_.lanes + lane);
      hn::Store(hn::MulAdd(hn::Load(d, sum_.lanes + lane), factor, sum), d, sum_.lanes + lane);
    }
    return factors;
  }

  /// Divides `channels` lines of weighted values by the sum of weights; rows with none become 0.
  void normalise(float* values, std::int64_t channels) const {
    const Floats d;
    for (std::int64_t lane = 0; lane < kPanelWidth; lane += kLanes) {
      const Vector sum = hn::Load(d, sum_.lanes + lane);
      const auto saw_nothing = hn::Eq(sum, hn::Zero(d));
      const Vector one = hn::Set(d, 1.0F);
      const Vector inverse = hn::Div(one, hn::IfThenElse(saw_nothing, one, sum));
      for (std::int64_t channel = 0; channel < channels; ++channel) {
        float* const value = values + channel * kPanelWidth + lane;
        hn::Store(hn::IfThenZeroElse(saw_nothing, hn::Mul(hn::Load(d, value), inverse)), d, value);
      }
    }
  }

 private:
  Line max_{};
  Line sum_{};
};

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
