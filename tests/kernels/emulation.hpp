// What AVX-512 runs, on machines without it: the same templates at its width and height, with four
// AVX2 vectors in place of its two, and the bf16 product written out.
#pragma once

#include <vector>

#include "src/dispatch.hpp"

namespace flopgate::attention::test {

/// Kernels with products of floats, then with products of pairs; none without AVX2.
std::vector<detail::Kernels> emulated_kernels();

}  // namespace flopgate::attention::test
