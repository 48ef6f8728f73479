#include <benchmark/benchmark.h>

#include "src/dispatch.hpp"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::AddCustomContext("instruction_set",
                              flopgate::attention::detail::best_kernels().target_name);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
