// Runs a checked call on up to `threads` threads; 0 leaves their number to OpenMP.
#pragma once

#include <span>

#include "core/checked.hpp"
#include "dispatch.hpp"

namespace flopgate::attention::detail {

void run_forward(const CheckedForward& call, int threads, const Kernels& kernels);
void run_prefill(const CheckedForward& call, std::span<const Head> heads, int threads,
                 const Kernels& kernels);
void run_backward(const CheckedBackward& call, int threads, const Kernels& kernels);

}  // namespace flopgate::attention::detail
