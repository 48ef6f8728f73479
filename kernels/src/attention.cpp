// The entry points.
#include "flopgate/attention.hpp"

#include "flopgate/paged.hpp"
#include "paged/decode.hpp"
#include "passes.hpp"

namespace flopgate::attention {

void forward(const ForwardArgs& args) {
  detail::run_forward(detail::check(args), args.threads, detail::best_kernels(args.q.dtype));
}

void backward(const BackwardArgs& args) {
  detail::run_backward(detail::check(args), args.threads, detail::best_kernels(args.q.dtype));
}

void forward_paged(const PagedArgs& args) {
  const detail::CheckedPaged paged = detail::check(args);
  if (args.query_len == 1 && !paged.call.operation.has_pair_terms()) {
    detail::decode(paged, args.threads);
  } else {
    detail::run_prefill(paged, args.threads, detail::best_kernels(args.q.dtype));
  }
}

}  // namespace flopgate::attention
