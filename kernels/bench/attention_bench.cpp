#include <benchmark/benchmark.h>
#include <hwy/targets.h>

#include <cstdlib>

#include "bench/registry.hpp"
#include "src/dispatch.hpp"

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
  attention::bench::add_cases(attention::bench::all_cases());
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
