// Workloads with a known amount of work: each iteration does WORK hundredths of its base amount.
// PADDING bytes of unused code move the functions, and GUARDS checks that never fire move the short
// loops within theirs. Neither changes what a workload does.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#define QUOTED(text) #text
#define UNUSED_CODE(bytes) asm(".pushsection .text\n.skip " QUOTED(bytes) "\n.popsection")
UNUSED_CODE(PADDING);

namespace {

// Read at run time, so that the compiler unrolls every build's loops alike.
const volatile std::size_t kWork = WORK;
const volatile std::size_t kNever = SIZE_MAX;

std::vector<std::uint32_t> random_values(std::size_t count) {
  std::vector<std::uint32_t> values(count);
  std::generate(values.begin(), values.end(), std::mt19937(1));
  return values;
}

[[gnu::noinline]] void multiply_row(const float* a, const float* b, float* c, std::size_t n) {
  for (std::size_t k = 0; k < n; ++k) {
    for (std::size_t j = 0; j < n; ++j) c[j] = c[j] * 0.5F + a[k] * b[k * n + j];
  }
}

template <bool kAllCores>
void multiply(benchmark::State& state) {
  constexpr std::size_t kSide = kAllCores ? 192 : 64;
  const std::size_t rows = kWork * (kAllCores ? 4 : 1);
  const std::vector<float> a(rows * kSide, 1);
  const std::vector<float> b(kSide * kSide, 1);
  std::vector<float> c(rows * kSide);
  while (state.KeepRunning()) {
#pragma omp parallel for if (kAllCores)
    for (std::size_t i = 0; i < rows; ++i)
      multiply_row(&a[i * kSide], b.data(), &c[i * kSide], kSide);
    benchmark::ClobberMemory();
  }
}

// Sums the next part of 64 MB, so that the working set is the same whatever the work.
template <bool kAllCores>
void stream(benchmark::State& state) {
  constexpr std::size_t kBlock = 16 * 1024;
  constexpr std::size_t kBlocks = 512;
  static const std::vector<std::uint64_t> data(kBlock * kBlocks, 1);
  const std::size_t blocks = kWork * (kAllCores ? 2 : 1);
  for (std::size_t first = 0; state.KeepRunning(); first += blocks) {
    std::uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) if (kAllCores)
    for (std::size_t i = 0; i < blocks; ++i) {
      const std::uint64_t* block = &data[(first + i) % kBlocks * kBlock];
      sum += std::accumulate(block, block + kBlock, std::uint64_t{0});
    }
    benchmark::DoNotOptimize(sum);
  }
}

void chase(benchmark::State& state) {
  static const std::vector<std::uint32_t> next = [] {
    std::vector<std::uint32_t> cycle(std::size_t{2} << 20);
    std::iota(cycle.begin(), cycle.end(), 0);
    std::minstd_rand random(1);
    for (std::size_t i = cycle.size() - 1; i > 0; --i) std::swap(cycle[i], cycle[random() % i]);
    return cycle;
  }();
  const std::size_t steps = kWork * 100;
  std::uint32_t at = 0;
  while (state.KeepRunning()) {
    for (std::size_t i = 0; i < steps; ++i) at = next[at];
    benchmark::DoNotOptimize(at);
  }
}

// Both take the next of many runs, as any one run's cost depends on its values.
constexpr std::size_t kRun = 200;
constexpr std::size_t kRuns = 499;

template <typename Work>
void for_next_runs(benchmark::State& state, Work work) {
  static const std::vector<std::uint32_t> values = random_values(kRun * kRuns);
  const std::size_t runs = kWork;
  for (std::size_t next = 0; state.KeepRunning();) {
    for (std::size_t i = 0; i < runs; ++i)
      work(std::span(values).subspan(next++ % kRuns * kRun, kRun));
  }
}

void sort(benchmark::State& state) {
  for_next_runs(state, [](std::span<const std::uint32_t> run) {
    std::array<std::uint32_t, kRun> sorted{};
    std::ranges::copy(run, sorted.begin());
    std::ranges::sort(sorted);
    benchmark::DoNotOptimize(sorted);
  });
}

void allocate(benchmark::State& state) {
  for_next_runs(state, [](std::span<const std::uint32_t> run) {
    std::map<std::uint32_t, int> counts;
    for (const std::uint32_t value : run) ++counts[value];
    benchmark::DoNotOptimize(counts);
  });
}

// About 100 ns an iteration.
void hash(benchmark::State& state) {
  const std::size_t steps = kWork;
  std::uint64_t value = 1;
  while (state.KeepRunning()) {
    for (std::size_t i = 0; i < steps; ++i) value = (value ^ i) * 0x100000001b3;
    benchmark::DoNotOptimize(value);
  }
}

// Short loops with a branch in them, whose speed depends most on where they lie.
template <int kKind>
[[gnu::noinline]] std::size_t scan(const char* text, std::size_t size) {
  for (int guard = 0; guard < GUARDS; ++guard) {
    if (size == kNever - guard) std::abort();
  }
  std::size_t found = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const char c = text[i];
    if (kKind == 0   ? c == '\n'
        : kKind == 1 ? c == '"' || c == '\\'
                     : c < ' ' || c == '<' || c == '&') {
      benchmark::DoNotOptimize(++found);
    }
  }
  return found;
}

template <int kKind>
void scan_text(benchmark::State& state) {
  const std::size_t size = kWork * 100;
  const std::vector<char> text(size, 'a');
  while (state.KeepRunning()) benchmark::DoNotOptimize(scan<kKind>(text.data(), size));
}

// Reports its own time, as a GPU's benchmark does, so the gate times it as it would one.
void manual(benchmark::State& state) {
  const std::size_t steps = kWork * 1000;
  std::uint64_t value = 1;
  while (state.KeepRunning()) {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t i = 0; i < steps; ++i) value = (value ^ i) * 0x100000001b3;
    benchmark::DoNotOptimize(value);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    state.SetIterationTime(taken.count());
  }
}

BENCHMARK(multiply<false>)->Name("one/multiply");
BENCHMARK(stream<false>)->Name("one/stream");
BENCHMARK(chase)->Name("one/chase");
BENCHMARK(sort)->Name("one/sort");
BENCHMARK(allocate)->Name("one/allocate");
BENCHMARK(hash)->Name("one/hash");
BENCHMARK(scan_text<0>)->Name("one/scan_lines");
BENCHMARK(scan_text<1>)->Name("one/scan_quotes");
BENCHMARK(scan_text<2>)->Name("one/scan_markup");
BENCHMARK(multiply<true>)->Name("all/multiply");
BENCHMARK(stream<true>)->Name("all/stream");
BENCHMARK(manual)->Name("manual/hash")->UseManualTime();

}  // namespace

BENCHMARK_MAIN();
