// The parts of a stranger's CMake project.
#pragma once

#include <string>

inline const std::string kSampleProject =
    "cmake_minimum_required(VERSION 3.15)\nproject(sample CXX)\n";

/// A program with the benchmark `sum`, and `more`. It reports its own time, which is never noisy.
inline std::string sample_benchmark(const std::string& more = "") {
  return R"(#include <benchmark/benchmark.h>
void sum(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(0.01);
  state.counters["flops"] = 64;
}
BENCHMARK(sum)->UseManualTime();
BENCHMARK_MAIN();
)" + more;
}

/// The CMakeLists.txt of a stand-in for Google Benchmark's repository, which would take a minute to
/// compile. It has the same targets and the file src/benchmark_register.cc, but links the installed
/// library.
inline const std::string kVendoredBenchmark = R"(find_library(installed benchmark REQUIRED)
add_library(benchmark STATIC src/benchmark_register.cc)
add_library(benchmark::benchmark ALIAS benchmark)
target_link_libraries(benchmark PUBLIC ${installed} pthread)
add_executable(basic_test src/benchmark_register.cc)
target_link_libraries(basic_test benchmark)
)";
