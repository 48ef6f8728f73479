#include "measure/method.hpp"

#include <algorithm>

#include "text/quantity.hpp"

namespace flopgate {
namespace {

// Several of the scheduler's turns, so that sides on one core meet the same neighbours.
constexpr double kShortestSample = 0.02;
constexpr double kShortestRepetition = 0.004;
constexpr double kLongestSample = 1;

// Google Benchmark aims 40% past the time asked of it, so this gives at least eight iterations:
// enough to include a cost that only every eighth pays.
constexpr double kIterationsAsked = 6.5;

constexpr int kMostRepetitions = 5;
constexpr double kTimeForRepetitions = 0.1;

// Starting and ending a process takes a few waits of its own.
constexpr std::int64_t kWaitsOfAnyProcess = 2;

double iteration_seconds(const std::optional<Benchmark>& benchmark) {
  if (!benchmark || !benchmark->ran()) return 0;
  const Run& run = benchmark->result.runs.front();
  const bool busy = benchmark->keeps_one_core_busy && !uses_real_time(benchmark->listed_name);
  return (busy ? run.cpu_nanoseconds : run.real_nanoseconds) / kNanosecondsPerSecond;
}

}  // namespace

bool keeps_one_core_busy(const Benchmark& benchmark, const Usage& usage) {
  if (!benchmark.ran() || benchmark.result.threads > 1 || !usage.main_thread_cpu_seconds ||
      contains(benchmark.listed_name, "/manual_time")) {
    return false;
  }
  const bool one_thread = usage.cpu_seconds <= *usage.main_thread_cpu_seconds * 1.01;
  // On a busy machine the wall clock runs ahead even of a thread that never waits.
  const Run& run = benchmark.result.runs.front();
  return one_thread &&
         (usage.waits <= kWaitsOfAnyProcess || run.real_nanoseconds <= run.cpu_nanoseconds * 1.005);
}

bool shares_a_core(const Subject& subject) {
  // A counter may come from the benchmark's own wall clock, which sharing would double.
  if (!subject.policy.counters.empty()) return false;
  if (subject.policy.method != Method::kAuto) return subject.policy.method == Method::kSharedCore;
  return subject.base->keeps_one_core_busy && subject.head->keeps_one_core_busy;
}

LaunchOptions sampling_options(const Subject& subject, bool on_wall_clock) {
  const double iteration =
      std::max(iteration_seconds(subject.base), iteration_seconds(subject.head));
  LaunchOptions options{.warm_up = iteration < kLongestSample};
  options.min_seconds =
      std::clamp(kIterationsAsked * iteration,
                 on_wall_clock ? kShortestRepetition : kShortestSample, kLongestSample);
  if (on_wall_clock) {
    options.repetitions = std::clamp(static_cast<int>(kTimeForRepetitions / options.min_seconds), 1,
                                     kMostRepetitions);
  }
  return options;
}

}  // namespace flopgate
