#include "measure/method.hpp"

#include <algorithm>
#include <utility>

#include "system/cgroup.hpp"
#include "system/machine.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

// Several of the scheduler's turns, so that sides on one core meet the same neighbours.
constexpr double kShortestSharedSample = 0.02;
// In turn, many short pairs say more than a few long ones: more of them fall between disturbances.
constexpr double kShortestSample = 0.01;
constexpr double kLongestSample = 1;

// Google Benchmark aims 40% past the time asked of it, so this gives at least eight iterations:
// enough to include a cost that only every eighth pays.
constexpr double kIterationsAsked = 6.5;

// A GPU that sat idle while the process started needs this long to settle at its working clocks.
constexpr double kDeviceWarmUp = 0.05;

// Starting and ending a process takes a few waits of its own.
constexpr std::int64_t kWaitsOfAnyProcess = 2;

double iteration_seconds(const std::optional<Benchmark>& benchmark) {
  if (!benchmark || !benchmark->ran()) return 0;
  const Run& run = benchmark->result.runs.front();
  const bool busy = benchmark->keeps_one_core_busy && !uses_real_time(benchmark->listed_name);
  return (busy ? run.cpu_nanoseconds : run.real_nanoseconds) / kNanosecondsPerSecond;
}

double warm_up_seconds(const Subject& subject, double iteration) {
  if (subject.policy.warm_up_seconds) return *subject.policy.warm_up_seconds;
  if (!subject.is_on_device()) return iteration < kLongestSample ? kOneIteration : 0;
  // It is counted in manual time, which may be a small part of the time that passes.
  const Run& run = subject.head->result.runs.front();
  const double timed_share =
      run.cpu_nanoseconds > run.real_nanoseconds ? run.real_nanoseconds / run.cpu_nanoseconds : 1;
  return std::max(kDeviceWarmUp * timed_share, kOneIteration);
}

}  // namespace

bool keeps_one_core_busy(const Benchmark& benchmark, const Usage& usage) {
  if (!benchmark.ran() || benchmark.result.threads > 1 || !usage.main_thread_cpu_seconds ||
      uses_manual_time(benchmark.listed_name)) {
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
  if (!subject.policy.counters.empty() || subject.is_on_device()) return false;
  if (subject.policy.method != Method::kAuto) return subject.policy.method == Method::kSharedCore;
  return subject.base->keeps_one_core_busy && subject.head->keeps_one_core_busy;
}

Priority priority_for(const Subject& subject) {
  // A thread that spins on a GPU would, in real time, hold up the driver's work on its core.
  if (subject.is_on_device()) return Priority::kHigh;
  const std::size_t threads =
      std::max(subject.base ? subject.base->most_threads : 0, subject.head->most_threads);
  // Real-time threads each get a core at once. But where they outnumber the cores they take turns
  // too slowly, and no quota holds them back.
  const bool fits = threads > 1 && threads <= allowed_cores().size() && !cpu_quota();
  return fits ? Priority::kRealTime : Priority::kHigh;
}

bool lower_priority(Priority& priority) {
  return std::exchange(priority, Priority::kHigh) == Priority::kRealTime;
}

std::string method_name(Sampling kind) {
  return std::string(
      name_of(kind == Sampling::kShared ? Method::kSharedCore : Method::kAlternating));
}

SampleLength::SampleLength(const Subject& subject, bool on_one_core) {
  const double iteration =
      std::max(iteration_seconds(subject.base), iteration_seconds(subject.head));
  options_.warm_up_seconds = warm_up_seconds(subject, iteration);
  options_.min_seconds =
      std::clamp(kIterationsAsked * iteration,
                 on_one_core ? kShortestSharedSample : kShortestSample, kLongestSample);
}

void SampleLength::shorten(double iteration_nanoseconds) {
  const double enough = kIterationsAsked * iteration_nanoseconds / kNanosecondsPerSecond;
  options_.min_seconds = std::clamp(enough, kShortestSample, options_.min_seconds);
}

void SampleLength::adapt(double cpu_seconds) {
  first_cost_ = first_cost_.value_or(cpu_seconds);
  const bool mostly_set_up = options_.min_seconds * 4 < cpu_seconds;
  // Work under PauseTiming looks like set-up, but grows with the sample.
  const bool is_cheap = cpu_seconds < 1.5 * *first_cost_;
  if (mostly_set_up && is_cheap)
    options_.min_seconds = std::min(2 * options_.min_seconds, kLongestSample);
}

}  // namespace flopgate
