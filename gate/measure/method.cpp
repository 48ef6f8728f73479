#include "measure/method.hpp"

#include <algorithm>
#include <array>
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

// Less is the rounding between two clocks, and no child.
constexpr double kLeastChild = 0.0002;

// Starting and ending a process takes a few waits of its own.
constexpr std::int64_t kWaitsOfAnyProcess = 2;

double iteration_seconds(const std::optional<Benchmark>& benchmark) {
  if (!benchmark || !benchmark->ran()) return 0;
  const Run& run = benchmark->result.runs.front();
  const bool busy = benchmark->keeps_one_core_busy && !uses_real_time(benchmark->listed_name);
  return (busy ? run.cpu_nanoseconds : run.real_nanoseconds) / kNanosecondsPerSecond;
}

// Google Benchmark counts its limits in manual time, which may be a small part of all that passes.
double timed_share(const Benchmark& benchmark) {
  const Run& run = benchmark.result.runs.front();
  const bool is_part =
      uses_manual_time(benchmark.listed_name) && run.cpu_nanoseconds > run.real_nanoseconds;
  return is_part ? run.real_nanoseconds / run.cpu_nanoseconds : 1;
}

double warm_up_seconds(const Subject& subject, double iteration) {
  if (subject.policy.warm_up_seconds) return *subject.policy.warm_up_seconds;
  if (!subject.may_use_device()) return iteration < kLongestSample ? kOneIteration : 0;
  return std::max(kDeviceWarmUp * timed_share(*subject.head), kOneIteration);
}

bool gates_memory(const Subject& subject) {
  return std::ranges::any_of(
      std::array{"allocs_per_iter", "max_bytes_used", "total_allocated_bytes", "net_heap_growth"},
      [&](const char* counter) { return subject.policy.counters.contains(counter); });
}

}  // namespace

LaunchOptions solo_options(const Benchmark& benchmark, const Policy& policy) {
  LaunchOptions options{.is_watched = true};
  if (uses_manual_time(benchmark.listed_name)) options.min_seconds = kOneIteration;
  if (policy.warm_up_seconds == 0.0) options.warm_up_seconds = 0;
  return options;
}

bool keeps_one_core_busy(const Benchmark& benchmark, const Usage& usage, const Usage& start_up) {
  if (!benchmark.ran() || benchmark.result.threads > 1 || uses_manual_time(benchmark.listed_name)) {
    return false;
  }
  const Run& run = benchmark.result.runs.front();
  const double main = usage.main_thread_cpu_seconds;
  // A program may fork as it starts, as Google Benchmark does after 1.9.5. But a script's main
  // thread is not the one that runs the loop.
  const bool one_thread =
      usage.cpu_seconds - usage.children_cpu_seconds <= main * 1.01 &&
      usage.children_cpu_seconds <= 0.01 * main + 3 * start_up.children_cpu_seconds &&
      main * 1.01 >= run.cpu_nanoseconds * run.iterations / kNanosecondsPerSecond && main > 0;
  const std::int64_t usual_waits =
      kWaitsOfAnyProcess + (start_up.children_cpu_seconds > kLeastChild ? start_up.waits : 0);
  // On a busy machine the wall clock runs ahead even of a thread that never waits.
  return one_thread &&
         (usage.waits <= usual_waits || run.real_nanoseconds <= run.cpu_nanoseconds * 1.005);
}

bool shares_a_core(const Subject& subject) {
  // A benchmark's own clock would count the other side's turns too.
  if (subject.may_use_device()) return false;
  if (subject.policy.method != Method::kAuto) return subject.policy.method == Method::kSharedCore;
  return subject.base->keeps_one_core_busy && subject.head->keeps_one_core_busy;
}

Priority priority_for(const Subject& subject) {
  // A thread that spins on a GPU would, in real time, hold up the driver's work on its core.
  if (subject.may_use_device()) return Priority::kHigh;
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

// A MemoryManager's figures compare only if both sides reach all the iterations that it watches.
SampleLength::SampleLength(const Subject& subject, bool on_one_core)
    : iterations_(gates_memory(subject) ? 1.25 * kMemoryIterations : kIterationsAsked),
      longest_(gates_memory(subject) ? 20 * kLongestSample : kLongestSample) {
  const double iteration =
      std::max(iteration_seconds(subject.base), iteration_seconds(subject.head));
  options_.warm_up_seconds = warm_up_seconds(subject, iteration);
  options_.forces_warm_up = subject.policy.warm_up_seconds.has_value();
  const double shortest =
      on_one_core ? kShortestSharedSample : kShortestSample * timed_share(*subject.head);
  options_.min_seconds = std::clamp(iterations_ * iteration, shortest, longest_);
}

void SampleLength::shorten(double iteration_nanoseconds) {
  const double enough = iterations_ * iteration_nanoseconds / kNanosecondsPerSecond;
  options_.min_seconds = std::min(std::max(enough, kShortestSample), options_.min_seconds);
}

void SampleLength::adapt(double cpu_seconds) {
  first_cost_ = first_cost_.value_or(cpu_seconds);
  const bool mostly_set_up = options_.min_seconds * 4 < cpu_seconds;
  // Work under PauseTiming looks like set-up, but grows with the sample.
  const bool is_cheap = cpu_seconds < 1.5 * *first_cost_;
  if (mostly_set_up && is_cheap)
    options_.min_seconds = std::min(2 * options_.min_seconds, longest_);
}

}  // namespace flopgate
