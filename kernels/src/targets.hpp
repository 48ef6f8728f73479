// The instruction sets to compile for. Include this before any header of Highway.
#pragma once

// Each target costs compile time. Those above AVX3 add nothing that is used here, SSSE3 is too old
// to tune for, and vectors of unknown size cannot form the micro-kernel's arrays.
#define HWY_DISABLED_TARGETS \
  ((HWY_AVX3 - 1) | HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
