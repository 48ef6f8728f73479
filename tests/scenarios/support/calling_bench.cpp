// A Google Benchmark program whose cases, from cases.txt, each call the function of their name in
// the kernel.so beside it. The function is told which iteration of its loop it is.
#include <benchmark/benchmark.h>
#include <dlfcn.h>

#include <fstream>

#include "support/case_line.hpp"

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  void* library = dlopen("$ORIGIN/kernel.so", RTLD_NOW);
  if (library == nullptr) return 1;
  const auto find = [&](const std::string& name) {
    return reinterpret_cast<void (*)(long)>(dlsym(library, name.c_str()));
  };
  std::ifstream cases("cases.txt");
  for (std::string line; std::getline(cases, line);) {
    const Case c = parse(line);
    const auto set_up = find("set_up");
    const auto paused = c.has("paused") ? find(c.text("paused")) : nullptr;
    const auto kernel = find(c.name.substr(0, c.name.find('/')));
    auto* added = benchmark::RegisterBenchmark(c.name.c_str(), [=](benchmark::State& state) {
      if (set_up != nullptr) set_up(0);
      long iteration = 0;
      for ([[maybe_unused]] auto step : state) {
        kernel(iteration++);
        if (paused == nullptr) continue;
        state.PauseTiming();
        paused(0);
        state.ResumeTiming();
      }
    });
    if (c.has("threads")) added->Threads(static_cast<int>(c.whole("threads")));
    if (c.has("iterations")) added->Iterations(c.whole("iterations"));
    if (c.has("min_time")) added->MinTime(c.number("min_time"));
  }
  benchmark::RunSpecifiedBenchmarks();
}
