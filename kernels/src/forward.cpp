#include <hwy/aligned_allocator.h>
#include <omp.h>

#include <algorithm>
#include <new>

#include "core/checked.hpp"
#include "dispatch.hpp"
#include "flopgate/attention.hpp"
#include "schedule.hpp"

namespace flopgate::attention {

void forward(const ForwardArgs& args) {
  const detail::CheckedForward call = detail::check(args);
  const auto floats = [](const detail::Placed<const void>& placed) {
    return detail::Tensor<const float>{static_cast<const float*>(placed.data), placed.strides};
  };
  const detail::Problem problem{args.shape,
                                args.mask,
                                call.operation.scale,
                                floats(call.q),
                                floats(call.k),
                                floats(call.v),
                                {static_cast<float*>(call.out.data), call.out.strides}};
  const std::vector<detail::Block> blocks = detail::schedule(problem);
  if (blocks.empty()) return;

  const std::int64_t block_count = std::ssize(blocks);
  const int wanted = args.threads > 0 ? args.threads : omp_get_max_threads();
  const int threads = static_cast<int>(std::min<std::int64_t>(wanted, block_count));

  // Allocated here because an exception cannot leave a parallel region.
  const std::int64_t floats_per_thread = detail::scratch_floats(problem.shape);
  const auto scratch = hwy::AllocateAligned<float>(threads * floats_per_thread);
  if (!scratch) throw std::bad_alloc();

  const detail::Kernels kernels = detail::best_kernels();
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (std::int64_t i = 0; i < block_count; ++i) {
    kernels.attend(problem, blocks[i], scratch.get() + omp_get_thread_num() * floats_per_thread);
  }
}

}  // namespace flopgate::attention
