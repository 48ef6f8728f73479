// A real Google Benchmark program whose cases come from cases.txt in the current folder, so that a
// scenario can change them without compiling. A line named `main` sets what the program does around
// its benchmarks.
#include <benchmark/benchmark.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <locale>
#include <string>
#include <thread>
#include <vector>

#include "support/case_line.hpp"

namespace {

[[gnu::noinline]] void spin(std::int64_t steps) {
  std::uint64_t state = 1;
  for (std::int64_t i = 0; i < steps; ++i) {
    state = (state ^ (state >> 29)) * 0x9e3779b97f4a7c15;
    benchmark::DoNotOptimize(state);
  }
}

void nap(std::int64_t microseconds) {
  std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
}

// Dependent loads over the lines of a buffer, in an order that no prefetcher guesses.
void chase(std::int64_t steps, std::size_t bytes) {
  static std::vector<std::size_t> buffer(bytes / sizeof(std::size_t), 1);
  static std::size_t at = 0;
  for (std::int64_t i = 0; i < steps; ++i) at = (at * 1664525 + buffer[at * 8]) & (bytes / 64 - 1);
  benchmark::DoNotOptimize(at);
}

// Whether this launch is among those from `from` until `until`, as counted in the file `launches`.
bool is_its_turn(const Case& c) {
  if (!c.has("launches")) return true;
  static const std::int64_t launch = [&] {
    std::ofstream file(c.text("launches"), std::ios::app);
    return (file << '.' << std::flush).tellp();
  }();
  return launch >= c.whole("from") && (!c.has("until") || launch <= c.whole("until"));
}

// It counts what the benchmarks say they allocate. They free nothing.
class Ledger : public benchmark::MemoryManager {
 public:
  std::int64_t blocks = 0;
  std::int64_t bytes = 0;

  // Versions of the library differ in which Stop they have, so none of these can say override.
  // NOLINTBEGIN(modernize-use-override)
  void Start() { blocks = bytes = 0; }
  void Stop(Result* result) { Stop(*result); }
  void Stop(Result& result) {
    result.num_allocs = blocks;
    result.max_bytes_used = result.total_allocated_bytes = bytes;
  }
  // NOLINTEND(modernize-use-override)
} ledger;

struct InThrees : std::numpunct<char> {
  std::string do_grouping() const override { return "\3"; }
};

void misbehave(const Case& c) {
  if (!is_its_turn(c)) return;
  if (c.has("killed")) std::raise(SIGKILL);
  for (std::int64_t megabyte = 0; megabyte < c.whole("prints_mb"); ++megabyte) {
    std::fputs(std::string((1 << 20) - 1, '.').append("\n").c_str(), stderr);
  }
  if (c.has("touch")) std::ofstream(c.text("touch")) << "reached\n";
  if (c.has("crash")) {
    std::fputs("about to crash\n", stderr);
    std::abort();
  }
  if (c.has("die")) {
    std::fprintf(stderr, "%s\n", c.text("die"));
    std::exit(1);
  }
  if (c.has("quit")) std::_Exit(0);
  if (c.has("lock")) {
    static const int locked =
        flock(open(c.text("lock"), O_RDWR | O_CREAT, 0600), LOCK_EX | LOCK_NB);
    if (locked != 0 && c.has("clash")) std::ofstream(c.text("clash")) << "two at once\n";
    if (locked != 0) std::_Exit(1);
  }
  while (c.has("hang")) pause();
}

void set_counters(benchmark::State& state, const Case& c) {
  for (const auto& [key, value] : c.settings) {
    if (key.starts_with("counter.")) state.counters[key.substr(8)] = c.number(key);
    if (key.starts_with("rate.")) {
      state.counters[key.substr(5)] = {c.number(key),
                                       benchmark::Counter::kIsIterationInvariantRate};
    }
  }
  if (c.has("flops")) state.counters["flops"] = c.number("flops");
  if (c.has("label")) state.SetLabel(c.text("label"));
}

void run_case(benchmark::State& state, const Case& c) {
  misbehave(c);
  if (c.has("error") && is_its_turn(c)) return state.SkipWithError(c.text("error"));
  static int calls = 0;
  if (c.has("once") && ++calls > 1) return state.SkipWithError("its input is used up");
  if (c.has("gpu")) {
    static const int device = open(c.text("gpu"), O_RDONLY | O_CREAT, 0600);
    if (device >= 0) nap(20'000);
  }
  const std::int64_t allocates = c.whole("allocates");
  const std::int64_t work = c.whole("work");
  const std::int64_t helper_work = c.whole("helper_work");
  const std::int64_t every_eighth = c.whole("every_eighth");
  const std::int64_t paused_work = c.whole("paused_work");
  const std::int64_t sleep = c.whole("sleep_us");
  const std::int64_t bytes = c.whole("bytes");
  const double seconds = c.number("ms") / 1000;
  static thread_local std::int64_t first_work = c.whole("first_work");
  // A GPU that runs at half speed until it has worked for this long.
  static double cold_seconds = c.number("cold_ms") / 1000;
  std::int64_t iteration = 0;
  while (state.KeepRunning()) {
    std::jthread helper = helper_work > 0 ? std::jthread(spin, helper_work) : std::jthread();
    if (bytes > 0) chase(20'000, bytes);
    spin(work + first_work + (++iteration % 8 == 0 ? every_eighth : 0));
    first_work = 0;
    if (allocates > 0) {
      ++ledger.blocks;
      ledger.bytes += allocates;
    }
    if (sleep > 0) nap(sleep);
    if (seconds > 0) state.SetIterationTime(cold_seconds > 0 ? 2 * seconds : seconds);
    cold_seconds -= seconds;
    if (paused_work == 0) continue;
    state.PauseTiming();
    spin(paused_work);
    state.ResumeTiming();
  }
  set_counters(state, c);
}

void add(const Case& c) {
  if (c.has("if_env") && std::getenv(c.text("if_env")) == nullptr) return;
  auto* added = benchmark::RegisterBenchmark(c.name.c_str(), run_case, c);
  if (c.has("ms")) added->UseManualTime();
  if (c.has("real_time")) added->UseRealTime();
  if (c.has("threads")) added->Threads(static_cast<int>(c.whole("threads")));
  if (c.has("iterations")) added->Iterations(c.whole("iterations"));
  if (c.has("min_time")) added->MinTime(c.number("min_time"));
  if (c.has("warm_up")) added->MinWarmUpTime(c.number("warm_up"));
  if (c.has("allocates")) benchmark::RegisterMemoryManager(&ledger);
  if (c.has("repetitions")) added->Repetitions(static_cast<int>(c.whole("repetitions")));
  if (c.has("aggregates_only")) added->ReportAggregatesOnly();
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  Case program;
  std::ifstream cases(argc > 1 ? argv[1] : "cases.txt");
  for (std::string line; std::getline(cases, line);) {
    if (const Case parsed = parse(line); parsed.name == "main") {
      program = parsed;
    } else if (!line.empty()) {
      add(parsed);
    }
  }
  misbehave(program);
  if (program.has("flag")) {
    std::string flag = program.text("flag");
    std::array<char*, 2> words = {argv[0], flag.data()};
    int count = words.size();
    benchmark::Initialize(&count, words.data());
  }
  if (program.has("locale")) std::locale::global(std::locale(std::locale(), new InThrees));
  if (program.has("forks") && std::system("cat /proc/cpuinfo | wc > /dev/null") != 0) return 1;
  nap(program.whole("sleep_us"));
  if (program.has("chatter")) std::printf("started as %d\nready\nloading... ", getpid());
  std::fflush(stdout);
  benchmark::JSONReporter file;
  benchmark::RunSpecifiedBenchmarks(nullptr, program.has("file_reporter") ? &file : nullptr);
  if (program.has("chatter")) std::printf("done\n");
}
