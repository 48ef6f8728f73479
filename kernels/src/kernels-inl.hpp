// The entry points for one way to multiply on one instruction set.
#if defined(FLOPGATE_KERNELS_INL) == defined(HWY_TARGET_TOGGLE)  // Once per instruction set.
#ifdef FLOPGATE_KERNELS_INL
#undef FLOPGATE_KERNELS_INL
#else
#define FLOPGATE_KERNELS_INL
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <span>

#include "backward-inl.hpp"
#include "dispatch.hpp"
#include "forward-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

template <typename Pass>
std::int64_t floats_for(const Operation& operation, std::int64_t rows) {
  Arena counter;
  const Pass pass(operation, rows, counter);
  return counter.used();
}

template <typename P>
void forward_block(const CheckedForward& call, const Block& block, float* scratch) {
  Arena arena(scratch);
  ForwardBlock<P>(call.operation, block.size(), arena).run(call, block);
}

template <typename P>
void backward_block(const CheckedBackward& call, const Block& block, const Relay::Leg& leg,
                    float* means, float* scratch) {
  Arena arena(scratch);
  BackwardBlock<P>(call.operation, block.size(), arena).run(call, block, leg, means);
}

template <typename P>
void exp2_in_place(std::span<float> values) {
  for (float& value : values) {
    value = hn::GetLane(exp2_polynomial<P::kExpDegree>(hn::Set(Floats(), value)));
  }
}

inline void tanh_in_place(std::span<float> values) {
  for (float& value : values) value = hn::GetLane(tanh_rational(hn::Set(Floats(), value)));
}

template <typename P>
Kernels kernels_for() {
  return {.target = HWY_TARGET,
          .target_name = hwy::TargetName(HWY_TARGET),
          .pairs = P::kDepth == 2,
          .forward_floats = &floats_for<ForwardBlock<P>>,
          .backward_floats = &floats_for<BackwardBlock<P>>,
          .forward = &forward_block<P>,
          .backward = &backward_block<P>,
          .exp2 = &exp2_in_place<P>,
          .tanh = &tanh_in_place};
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
