// The entry points.
#include "flopgate/attention.hpp"

#include <algorithm>
#include <vector>

#include "flopgate/paged.hpp"
#include "paged/decode.hpp"
#include "passes.hpp"
#include "schedule.hpp"

namespace flopgate::attention {

void forward(const ForwardArgs& args) {
  detail::run_forward(detail::check(args), args.threads, detail::best_kernels(args.q.dtype));
}

void backward(const BackwardArgs& args) {
  detail::run_backward(detail::check(args), args.threads, detail::best_kernels(args.q.dtype));
}

void forward_paged(const PagedArgs& args) {
  const detail::CheckedPaged paged = detail::check(args);
  std::vector<detail::Head> heads = detail::heads_of(paged);
  // Each request takes the kernel that it would take alone, so the batch changes no bit.
  const auto prefilling = std::stable_partition(heads.begin(), heads.end(), detail::suits_decode);
  detail::run_prefill(paged.call, {prefilling, heads.end()}, args.threads,
                      detail::best_kernels(args.q.dtype));
  detail::decode(paged.call, {heads.begin(), prefilling}, args.threads);
}

}  // namespace flopgate::attention
