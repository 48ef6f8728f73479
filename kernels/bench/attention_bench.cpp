#include <benchmark/benchmark.h>
#include <hwy/targets.h>

#include <cstdlib>

#include "bench/registry.hpp"
#include "src/dispatch.hpp"

namespace flopgate::attention::bench {
namespace {

constexpr Mask kCausal = Mask::causal();
constexpr bool kPacked = true;

// Each case is: pass, dtype, mask, batch, heads, KV heads, length, head size.

/// The size at which speed is quoted.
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
          {pass, DType::f32, kCausal, 1, 8, 8, 2048, 128, kPacked}};
}

/// Short enough for the gate to time many times over.
std::vector<Case> timed_cases(Pass pass) {
  return {{pass, DType::f32, kCausal, 1, 4, 4, 512, 128},
          {pass, DType::bf16, kCausal, 1, 8, 1, 512, 64},
          {pass, DType::fp16, Mask::window(128), 2, 4, 2, 512, 64}};
}

/// Small enough for the gate to count their instructions, and still of several blocks and tiles.
std::vector<Case> counted_cases(Pass pass) {
  return {{pass, DType::f32, Mask::none(), 1, 2, 1, 192, 16},
          {pass, DType::bf16, kCausal, 1, 2, 1, 192, 32},
          {pass, DType::fp16, Mask::window(64), 1, 2, 1, 192, 32},
          {pass, DType::f32, Mask::chunked(64), 1, 2, 1, 192, 32},
          {pass, DType::f32, kCausal, 1, 4, 2, 192, 32, kPacked}};
}

void add_dense_cases() {
  for (const Pass pass : {Pass::forward, Pass::backward}) {
    add_cases(counted_cases(pass));
    add_cases(timed_cases(pass));
    add_cases(quoted_cases(pass));
  }
  add_cases({{Pass::prefill, DType::bf16, kCausal, 1, 2, 1, 192, 32},
             {Pass::prefill, DType::bf16, kCausal, 1, 8, 8, 2048, 128}});
}

}  // namespace
}  // namespace flopgate::attention::bench

int main(int argc, char** argv) {
  namespace attention = flopgate::attention;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  // Highway numbers the better instruction sets lower.
  if (std::getenv("ATTENTION_BENCH_AVX2") != nullptr) hwy::DisableTargets(HWY_AVX2 - 1);
  const attention::detail::Kernels kernels =
      attention::detail::best_kernels(attention::DType::bf16);
  benchmark::AddCustomContext("instruction_set", kernels.target_name);
  benchmark::AddCustomContext("bf16_products", kernels.pairs ? "native" : "widened");
  attention::bench::add_dense_cases();
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
