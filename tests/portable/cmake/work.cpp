#include <benchmark/benchmark.h>

#include <vector>

[[gnu::noinline]] double dot(const std::vector<double>& a, const std::vector<double>& b) {
  double sum = 0;
  for (int pass = 0; pass < 100; ++pass) {
    for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
  }
  return sum;
}

void dot_product(benchmark::State& state) {
  const std::vector<double> a(512, 0.5);
  for (auto _ : state) benchmark::DoNotOptimize(dot(a, a));
}
BENCHMARK(dot_product);
BENCHMARK_MAIN();
