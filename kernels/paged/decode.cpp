// Highway includes this file once per instruction set.
#include "paged/decode.hpp"

#include <omp.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <new>
#include <span>
#include <vector>

#include "paged/split.hpp"
#include "src/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "paged/decode.cpp"
#include <hwy/foreach_target.h>  // Must precede highway.h.

#include <hwy/aligned_allocator.h>
#include <hwy/highway.h>

#include "paged/decode_split-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace flopgate::attention::detail::HWY_NAMESPACE {

/// Writes a head's rows of `out` and `lse` from its request's partials, taking splits in order.
void merge_splits(const CheckedForward& call, const Head& head, std::span<const Partial> partials,
                  float* HWY_RESTRICT values) {
  const std::int64_t channels = call.operation.shape.value_dim;
  const std::int64_t kv_heads = call.operation.shape.kv_heads;
  const float* const sinks = call.operation.modifiers.sinks;
  constexpr float kNoSink = -std::numeric_limits<float>::infinity();
  for (std::int64_t row = 0; row < head.group(); ++row) {
    const float sink = sinks == nullptr ? kNoSink : sinks[head.head_of(row)];
    float max = sink;
    for (std::int64_t split = head.kv_head; split < std::ssize(partials); split += kv_heads) {
      max = std::max(max, partials[split].max[row]);
    }
    float sum = sink == kNoSink ? 0 : std::exp(sink - max);
    std::fill_n(values, channels, 0.0F);
    for (std::int64_t split = head.kv_head; split < std::ssize(partials); split += kv_heads) {
      const Partial& partial = partials[split];
      const float weight = std::exp(partial.max[row] - max);
      const float* const part = partial.values + row * padded(channels);
      sum += weight * partial.sum[row];
      for (std::int64_t i = 0; i < channels; ++i) values[i] += weight * part[i];
    }
    const float divisor = sum == 0 ? 1 : sum;
    for (std::int64_t i = 0; i < channels; ++i) values[i] /= divisor;
    narrow(values, channels, call.operation.dtype, head.row_in(call.out, row));
    if (call.lse != nullptr) call.lse[head.row_in_lse(row)] = max + std::log(sum);
  }
}

}  // namespace flopgate::attention::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flopgate::attention::detail {
namespace {

HWY_EXPORT(attend_split);
HWY_EXPORT(merge_splits);

constexpr std::int64_t kSplitsPerThread = 4;

struct Plan {
  std::vector<Split> splits;
  /// Where each request's partials start, and the last one's end. They are [splits][kv_heads].
  std::vector<std::int64_t> first_partial{0};
};

Plan plan_splits(std::span<const Head> heads, std::int64_t kv_heads, std::int64_t together) {
  Plan plan;
  std::int64_t partials = 0;
  for (; !heads.empty(); heads = heads.subspan(kv_heads)) {
    const KeyRange seen = heads.front().keys_of(0);
    for (std::int64_t begin = seen.begin; begin < seen.end; partials += kv_heads) {
      const KeyRange keys{begin, std::min(round_up(begin + 1, kSplitKeys), seen.end)};
      for (std::int64_t head = 0; head < kv_heads; head += together) {
        plan.splits.push_back(
            {heads.subspan(head, std::min(together, kv_heads - head)), keys, partials + head});
      }
      begin = keys.end;
    }
    plan.first_partial.push_back(partials);
  }
  return plan;
}

/// Keeps as many heads together as leaves every thread several splits.
Plan plan_for_threads(std::span<const Head> heads, std::int64_t kv_heads, int threads) {
  for (std::int64_t together = kSplitHeads;; together /= 2) {
    Plan plan = plan_splits(heads, kv_heads, together);
    if (together == 1 || threads == 1 || std::ssize(plan.splits) >= kSplitsPerThread * threads) {
      return plan;
    }
  }
}

}  // namespace

void decode(const CheckedForward& call, std::span<const Head> heads, int threads) {
  const Shape& shape = call.operation.shape;
  if (heads.empty()) return;
  if (threads == 0) threads = omp_get_max_threads();
  const Plan plan = plan_for_threads(heads, shape.kv_heads, threads);
  const std::int64_t head_count = std::ssize(heads), split_count = std::ssize(plan.splits);
  threads = static_cast<int>(std::clamp<std::int64_t>(split_count, 1, threads));

  // Allocated here because an exception cannot leave a parallel region.
  const std::int64_t own_floats = floats_of<DecodeScratch>(shape);
  const auto memory = hwy::AllocateAligned<float>(
      threads * own_floats + plan.first_partial.back() * floats_of<Partial>(shape));
  if (!memory) throw std::bad_alloc();
  Arena shared(memory.get() + threads * own_floats);
  std::vector<Partial> partials;
  while (std::ssize(partials) < plan.first_partial.back()) partials.emplace_back(shape, shared);

#pragma omp parallel num_threads(threads)
  {
    Arena own(memory.get() + omp_get_thread_num() * own_floats);
    const DecodeScratch scratch(shape, own);
#pragma omp for schedule(dynamic)
    for (std::int64_t i = 0; i < split_count; ++i) {
      const Split& split = plan.splits[i];
      HWY_DYNAMIC_DISPATCH(attend_split)(call, split, scratch, &partials[split.first_partial]);
    }
#pragma omp for schedule(static) nowait
    for (std::int64_t i = 0; i < head_count; ++i) {
      const std::int64_t* const first = &plan.first_partial[i / shape.kv_heads];
      const std::span<const Partial> of_request(partials.data() + first[0], first[1] - first[0]);
      HWY_DYNAMIC_DISPATCH(merge_splits)(call, heads[i], of_request, scratch.staged);
    }
  }
}

}  // namespace flopgate::attention::detail
#endif
