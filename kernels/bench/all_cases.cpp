#include <algorithm>
#include <iterator>

#include "bench/case.hpp"

namespace flopgate::attention::bench {
namespace {

constexpr Mask kCausal = Mask::causal();

// Each case is: pass, dtype, mask, batch, heads, KV heads, length, head size, variant.

/// The sizes at which speed is quoted.
std::vector<Case> quoted_cases(Pass pass) {
  return {{pass, DType::f32, kCausal, 1, 8, 8, 2048, 128},
          {pass, DType::bf16, kCausal, 1, 8, 8, 2048, 128},
          {pass, DType::fp16, kCausal, 1, 8, 8, 2048, 128},
          {pass, DType::f32, Mask::none(), 1, 8, 8, 2048, 128},
          {pass, DType::bf16, Mask::none(), 1, 8, 8, 2048, 128},
          {pass, DType::f32, Mask::window(512), 1, 8, 8, 2048, 128},
          {pass, DType::f32, Mask::chunked(512), 1, 8, 8, 2048, 128},
          {pass, DType::f32, kCausal, 1, 8, 8, 2048, 64},
          {pass, DType::f32, kCausal, 1, 8, 8, 2048, 80},
          {pass, DType::f32, kCausal, 1, 4, 4, 2048, 256},
          {pass, DType::f32, kCausal, 1, 8, 1, 2048, 128},
          {pass, DType::f32, kCausal, 1, 8, 8, 2048, 128, Variant::packed},
          {pass, DType::f32, kCausal, 1, 8, 8, 2048, 128, Variant::softcap},
          {pass, DType::bf16, kCausal, 1, 8, 8, 2048, 128, Variant::softcap},
          {pass, DType::f32, kCausal, 1, 8, 8, 2048, 128, Variant::sinks},
          {pass, DType::bf16, kCausal, 1, 8, 8, 2048, 128, Variant::sinks},
          {pass, DType::f32, kCausal, 1, 8, 8, 2048, 128, Variant::alibi},
          {pass, DType::f32, kCausal, 1, 8, 8, 2048, 128, Variant::bias},
          {pass, DType::f32, kCausal, 1, 8, 8, 2048, 128, Variant::boolean},
          {pass, DType::f32, Mask::none(), 1, 8, 8, 2048, 128, Variant::blocks},
          {pass, DType::f32, kCausal, 1, 8, 8, 128, 128},
          {pass, DType::bf16, kCausal, 1, 8, 8, 128, 128},
          {pass, DType::f32, kCausal, 1, 8, 8, 8192, 128},
          {pass, DType::bf16, kCausal, 1, 8, 8, 8192, 128}};
}

/// Short enough for the gate to time many times over.
std::vector<Case> timed_cases(Pass pass) {
  return {{pass, DType::f32, kCausal, 1, 4, 4, 512, 128},
          {pass, DType::bf16, kCausal, 1, 8, 1, 512, 64},
          {pass, DType::fp16, Mask::window(128), 2, 4, 2, 512, 64},
          {pass, DType::bf16, kCausal, 1, 8, 4, 512, 64, Variant::softcap},
          {pass, DType::bf16, Mask::window(128), 2, 8, 1, 512, 64, Variant::sinks},
          {pass, DType::f32, kCausal, 1, 4, 4, 512, 64, Variant::alibi},
          {pass, DType::f32, kCausal, 1, 4, 4, 512, 64, Variant::bias},
          {pass, DType::f32, kCausal, 1, 4, 4, 512, 64, Variant::boolean},
          {pass, DType::f32, Mask::none(), 1, 8, 8, 512, 64, Variant::blocks},
          {pass, DType::f32, Mask::chunked(128), 2, 4, 2, 512, 64},
          {pass, DType::f32, kCausal, 1, 8, 2, 768, 64, Variant::packed}};
}

/// Small enough for the gate to count their instructions, and still of several blocks and tiles.
std::vector<Case> counted_cases(Pass pass) {
  return {{pass, DType::f32, Mask::none(), 1, 2, 1, 192, 16},
          {pass, DType::bf16, kCausal, 1, 2, 1, 192, 32},
          {pass, DType::fp16, Mask::window(64), 1, 2, 1, 192, 32},
          {pass, DType::f32, Mask::chunked(64), 1, 2, 1, 192, 32},
          {pass, DType::f32, kCausal, 1, 4, 2, 192, 32, Variant::packed}};
}

std::vector<Case> paged_cases() {
  return {{Pass::prefill, DType::bf16, kCausal, 1, 2, 1, 192, 32},
          {Pass::prefill, DType::bf16, kCausal, 1, 8, 2, 512, 64},
          {Pass::prefill, DType::bf16, kCausal, 1, 8, 2, 512, 64, Variant::int8},
          {Pass::prefill, DType::bf16, kCausal, 1, 8, 8, 2048, 128},
          // Short enough to time many times over, and to count.
          {Pass::decode, DType::f32, kCausal, 2, 8, 2, 1024, 128},
          {Pass::decode, DType::bf16, kCausal, 2, 8, 2, 1024, 128},
          {Pass::decode, DType::fp16, kCausal, 2, 4, 4, 1000, 64},
          {Pass::decode, DType::bf16, Mask::window(512), 4, 8, 1, 2000, 64},
          {Pass::decode, DType::bf16, kCausal, 2, 8, 2, 1024, 128, Variant::int8},
          {Pass::decode, DType::bf16, kCausal, 2, 16, 1, 1024, 576, Variant::latent},
          {Pass::decode, DType::bf16, kCausal, 4, 8, 2, 1024, 64, Variant::ragged},
          // The size at which speed is quoted.
          {Pass::decode, DType::f32, kCausal, 8, 32, 8, 4096, 128},
          {Pass::decode, DType::bf16, kCausal, 8, 32, 8, 4096, 128},
          {Pass::decode, DType::fp16, kCausal, 8, 32, 8, 4096, 128},
          {Pass::decode, DType::bf16, kCausal, 8, 32, 8, 4096, 64},
          {Pass::decode, DType::bf16, kCausal, 8, 8, 8, 4096, 128},
          {Pass::decode, DType::bf16, kCausal, 8, 32, 8, 4096, 128, Variant::int8},
          {Pass::decode, DType::bf16, kCausal, 8, 128, 1, 4096, 576, Variant::latent}};
}

}  // namespace

std::vector<Case> all_cases() {
  std::vector<Case> all;
  for (const Pass pass : {Pass::forward, Pass::backward}) {
    for (const auto list : {counted_cases, timed_cases, quoted_cases}) {
      std::ranges::copy(list(pass), std::back_inserter(all));
    }
  }
  std::ranges::copy(paged_cases(), std::back_inserter(all));
  return all;
}

}  // namespace flopgate::attention::bench
