// A Google Benchmark program whose cases, from cases.txt, are all one triangular 75 x 75 product.
#include <benchmark/benchmark.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <utility>
#include <vector>

#include "counted_library.hpp"
#include "support/case_line.hpp"

namespace {

constexpr std::size_t kSide = 75;

using Row = void (*)(const Product&, std::size_t);

void scalar_row(const Product& p, std::size_t row) {
  for (std::size_t j = 0; j < p.n; ++j) {
    double sum = 0;
    for (std::size_t k = 0; k <= row; ++k) {
      sum += p.a[row * p.n + k] * p.b[k * p.n + j];
      asm volatile("" : "+x"(sum));
    }
    p.c[row * p.n + j] = sum;
  }
}

void sse_row(const Product& p, std::size_t row) {
  add_row(p, row);
}

[[gnu::target("avx2")]] void avx2_row(const Product& p, std::size_t row) {
  add_row(p, row);
}

[[gnu::target("avx2,fma")]] void fma_row(const Product& p, std::size_t row) {
  add_row(p, row);
}

// As a build for AVX-512 alone does, it stops valgrind; on a processor it runs.
void avx512_row(const Product& p, std::size_t row) {
  static const bool emulated = std::getenv("GOMP_SPINCOUNT") != nullptr;
  if (emulated) asm volatile("vaddpd %zmm0, %zmm0, %zmm0");
  add_row(p, row);
}

void generated_row(const Product& /*p*/, std::size_t /*row*/) {
  static void* const code = [] {
    std::string bytes;
    for (int i = 0; i < 16; ++i) bytes += "\xf2\x0f\x58\xc0";  // addsd %xmm0, %xmm0
    bytes += "\xc3";                                           // ret
    void* page = mmap(nullptr, bytes.size(), PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return std::memcpy(page, bytes.data(), bytes.size());
  }();
  reinterpret_cast<void (*)()>(code)();
}

[[gnu::noinline]] void bookkeeping(std::int64_t steps) {
  for (std::int64_t i = 0; i < steps; ++i) benchmark::DoNotOptimize(i);
}

// Counts the launches in a file, so that each can do a different amount of work.
std::int64_t launches_in(const char* file) {
  static const std::int64_t launches = (std::ofstream(file, std::ios::app) << '.').tellp();
  return launches;
}

void multiply(Row row, const Product& product, std::int64_t rows, bool with_openmp) {
  if (with_openmp) {
#pragma omp parallel for num_threads(3) schedule(static, 1)
    for (std::int64_t i = 0; i < rows; ++i) row(product, i);
  } else {
    for (std::int64_t i = 0; i < rows; ++i) row(product, i);
  }
}

void run_case(benchmark::State& state, const Case& c) {
  static const std::map<std::string, Row> rows_by_code = {
      {"scalar", scalar_row}, {"sse", sse_row},       {"avx2", avx2_row},         {"fma", fma_row},
      {"avx512", avx512_row}, {"jit", generated_row}, {"library", row_in_library}};
  const Row row = rows_by_code.at(c.has("code") ? c.text("code") : "sse");
  std::vector<double> a(kSide * kSide);
  std::vector<double> result(a);
  const std::vector<double> b(a.size(), 0.5);
  const Product product{kSide, a.data(), b.data(), result.data(),
                        static_cast<std::size_t>(c.whole("past_diagonal"))};
  std::int64_t rows = c.has("rows") ? c.whole("rows") : std::int64_t{kSide};
  if (c.has("varies")) rows -= 10 + launches_in(c.text("varies")) % 3 * 10;
  const std::int64_t batch = c.has("batch") ? c.whole("batch") : 1;
  const std::int64_t steps = c.whole("bookkeeping");
  const auto sleep = static_cast<unsigned>(c.whole("sleep_us"));
  const bool with_openmp = c.has("openmp");
  const bool pauses = c.has("pause");
  const bool is_manual = c.has("manual");
  static bool is_cold = c.has("lazy");

  multiply(sse_row, product, 20, false);  // set-up, which is not counted
  while (state.KeepRunningBatch(batch)) {
    if (std::exchange(is_cold, false)) multiply(row, product, rows, false);
    for (std::int64_t i = 0; i < batch; ++i) multiply(row, product, rows, with_openmp);
    bookkeeping(steps);
    if (sleep > 0) usleep(sleep);
    if (is_manual) state.SetIterationTime(0.01);
    if (!pauses) continue;
    state.PauseTiming();
    multiply(row, product, rows, with_openmp);
    state.ResumeTiming();
  }
  multiply(sse_row, product, 20, false);
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  std::ifstream cases("cases.txt");
  for (std::string line; std::getline(cases, line);) {
    const Case c = parse(line);
    auto* added = benchmark::RegisterBenchmark(c.name.c_str(), run_case, c);
    if (c.has("manual")) added->UseManualTime();
    if (c.has("threads")) added->Threads(static_cast<int>(c.whole("threads")));
    if (c.has("iterations")) added->Iterations(c.whole("iterations"));
    if (c.has("min_time")) added->MinTime(c.number("min_time"));
    if (c.has("repetitions")) added->Repetitions(static_cast<int>(c.whole("repetitions")));
    if (c.has("aggregates_only")) added->ReportAggregatesOnly();
  }
  benchmark::RunSpecifiedBenchmarks();
}
