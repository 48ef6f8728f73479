#include <benchmark/benchmark.h>

#include <chrono>
#include <memory>

#include "bench/workload.hpp"
#include "flopgate/attention.hpp"
#include "src/dispatch.hpp"

namespace flopgate::attention::bench {
namespace {

// mask, batch, heads, KV heads, length, head size
constexpr Case kCases[] = {
    // Short enough to time many times over.
    {Mask::none(), 1, 4, 4, 384, 64},
    {Mask::causal(), 1, 4, 4, 384, 128},
    {Mask::causal(), 1, 8, 2, 384, 64},
    {Mask::causal(), 2, 4, 1, 333, 64},
    {Mask::window(128), 1, 4, 4, 1024, 64},
    {Mask::chunked(128), 1, 4, 2, 1024, 128},
    // The size at which speed is quoted.
    {Mask::none(), 1, 8, 8, 2048, 128},
    {Mask::causal(), 1, 8, 8, 2048, 128},
    {Mask::window(512), 1, 8, 8, 2048, 128},
    {Mask::chunked(512), 1, 8, 8, 2048, 128},
};

/// Starts OpenMP's threads, which would otherwise be charged to the first iteration.
void start_threads() {
  constexpr Case kOneQueryPerHead{Mask::none(), 1, 1024, 1024, 1, 1};
  forward(reference::random_sample(kOneQueryPerHead.shape(), Mask::none(), 0).args());
}

/// Google Benchmark enters a case several times, so the latest inputs are kept.
Workload& workload_of(const Case& bench_case) {
  static const Case* latest = nullptr;
  static std::unique_ptr<Workload> workload;
  if (latest != &bench_case) {
    workload = std::make_unique<Workload>(bench_case);
    latest = &bench_case;
    start_threads();
  }
  return *workload;
}

void time_forward(benchmark::State& state, const Case* bench_case) {
  Workload& workload = workload_of(*bench_case);
  const ForwardArgs args = workload.args();

  const auto start = std::chrono::steady_clock::now();
  for ([[maybe_unused]] auto _ : state) forward(args);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  if (!workload.consume_output()) {
    state.SkipWithError("the output differs from the double-precision reference");
    return;
  }
  const auto flops = static_cast<double>(bench_case->flops());
  state.counters["flops"] = flops;
  // A kIsRate counter divides by one thread's CPU time, and UseRealTime() renames the case.
  state.counters["FLOPS"] = flops * static_cast<double>(state.iterations()) / elapsed.count();
}

}  // namespace
}  // namespace flopgate::attention::bench

int main(int argc, char** argv) {
  namespace attention = flopgate::attention;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::AddCustomContext("instruction_set", attention::detail::best_kernels().target_name);
  for (const auto& bench_case : attention::bench::kCases) {
    benchmark::RegisterBenchmark(bench_case.name().c_str(), attention::bench::time_forward,
                                 &bench_case)
        ->Unit(benchmark::kMillisecond);
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
