#include "bench/registry.hpp"

#include <benchmark/benchmark.h>

#include <chrono>

#include "bench/allocations.hpp"
#include "flopgate/attention.hpp"

namespace flopgate::attention::bench {
namespace {

/// Starts OpenMP's threads, which would otherwise be charged to the first iteration.
void start_threads() {
  constexpr Shape kOneQueryPerHead{1, 256, 256, 1, 0, 1, 1};
  forward(reference::random_sample(kOneQueryPerHead, Mask::none(), 0).forward_args());
}

/// Google Benchmark enters a case several times, so the latest inputs are kept.
Workload& workload_of(const Benchmark& benchmark) {
  static std::string latest;
  static std::unique_ptr<Workload> workload;
  if (latest != benchmark.name) {
    workload.reset();
    workload = benchmark.prepare();
    latest = benchmark.name;
    start_threads();
  }
  return *workload;
}

void measure(benchmark::State& state, const Benchmark& benchmark) {
  Workload& workload = workload_of(benchmark);

  const std::int64_t allocated_before = allocated_bytes();
  const auto start = std::chrono::steady_clock::now();
  for ([[maybe_unused]] auto _ : state) workload.run();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  const auto allocated = static_cast<double>(allocated_bytes() - allocated_before);

  const std::string fault = workload.consume_output();
  if (!fault.empty()) {
    state.SkipWithError(("wrong output: " + fault).c_str());
    return;
  }
  // A kIsRate counter divides by one thread's CPU time, and UseRealTime() renames the case.
  const double runs_per_second = static_cast<double>(state.iterations()) / elapsed.count();
  state.counters["allocated_bytes"] = allocated / static_cast<double>(state.iterations());
  state.counters["bytes"] = static_cast<double>(benchmark.bytes);
  state.counters["bytes_per_second"] = static_cast<double>(benchmark.bytes) * runs_per_second;
  if (benchmark.flops == 0) return;
  state.counters["flops"] = static_cast<double>(benchmark.flops);
  state.counters["FLOPS"] = static_cast<double>(benchmark.flops) * runs_per_second;
}

}  // namespace

bool add_benchmark(const Benchmark& benchmark) {
  benchmark::RegisterBenchmark(benchmark.name.c_str(), measure, benchmark)
      ->Unit(benchmark::kMillisecond);
  return true;
}

}  // namespace flopgate::attention::bench
