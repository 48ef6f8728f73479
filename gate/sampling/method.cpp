#include "sampling/method.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "os/machine.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

// Many of the scheduler's turns, so that sides on one core meet the same neighbours.
constexpr double kShortestSharedSample = 0.012;
// In turn, many short pairs say more than a few long ones: more of them fall between disturbances.
constexpr double kShortestSample = 0.01;
constexpr double kLongestSample = 1;

// A harness aims about 40% past the time asked of it, so this gives at least eight iterations:
// enough to include a cost that only every eighth pays.
constexpr double kIterationsAsked = 6.5;

// The same for a cost that is rarer, such as a flush or a rehash, and the time that it is worth.
constexpr int kIterationsOfALongLaunch = 64;
constexpr double kLongIterationsAsked = 50;
constexpr double kLongestLongLaunch = 0.25;

constexpr double kShortestTracing = 0.002;

// A GPU that sat idle while the process started needs this long to settle at its working clocks.
constexpr double kDeviceWarmUp = 0.05;

// Less is the rounding between two clocks, and no child.
constexpr double kLeastChild = 0.0002;

// Starting and ending a process takes a few waits of its own.
constexpr std::int64_t kWaitsOfAnyProcess = 2;

// Of the time on the processor. A virtual machine's host takes some that looks like waiting.
constexpr double kLeastSoloWait = 0.02;
constexpr double kLeastLaterWait = 0.25;

// On a busy machine, a process may sleep this long as it starts or ends.
constexpr double kSleepOfAnyProcess = 0.01;

// The share by which its timed loop was asleep, rather than running or queuing for a core.
double share_asleep(const Result& result, const Usage& usage) {
  if (usage.waits <= 1) return 0;  // a process waits once as it ends
  double cpu = 0;
  double real = 0;
  for (const Run& run : result.runs) {
    cpu += run.cpu_nanoseconds * run.iterations;
    real += run.real_nanoseconds * run.iterations;
  }
  return (real - cpu - usage.queued_seconds * kNanosecondsPerSecond) / std::max(cpu, 1.0);
}

double iteration_seconds(const std::optional<Benchmark>& benchmark) {
  if (!benchmark || !benchmark->ran()) return 0;
  const Run& run = benchmark->result.runs.front();
  const bool busy = benchmark->keeps_one_core_busy && benchmark->clock == Clock::kProcessor;
  return (busy ? run.cpu_nanoseconds : run.real_nanoseconds) / kNanosecondsPerSecond;
}

// A benchmark with a clock of its own counts its limits in that time, which may be a small part of
// all that passes.
double timed_share(const Benchmark& benchmark) {
  const Run& run = benchmark.result.runs.front();
  const bool is_part =
      benchmark.clock == Clock::kItsOwn && run.cpu_nanoseconds > run.real_nanoseconds;
  return is_part ? run.real_nanoseconds / run.cpu_nanoseconds : 1;
}

double warm_up_seconds(const BenchmarkPair& pair, double iteration) {
  if (pair.policy.warm_up_seconds) return *pair.policy.warm_up_seconds;
  if (!pair.may_use_device()) return iteration < kLongestSample ? kOneIteration : 0;
  return std::max(kDeviceWarmUp * timed_share(*pair.head), kOneIteration);
}

// Zero unless a gated counter compares only from so many iterations on.
double iterations_for_counters(const BenchmarkPair& pair) {
  double most = 0;
  for (const auto& [counter, span] : pair.head->result.counter_spans) {
    if (pair.policy.counters.contains(counter)) most = std::max(most, span.wanted);
  }
  return most;
}

double iteration_seconds(const BenchmarkPair& pair) {
  return std::max(iteration_seconds(pair.base), iteration_seconds(pair.head));
}

double long_iterations(const BenchmarkPair& pair) {
  return std::min(kLongIterationsAsked,
                  kLongestLongLaunch * timed_share(*pair.head) / iteration_seconds(pair));
}

}  // namespace

LaunchOptions solo_options(const Benchmark& benchmark, const Policy& policy) {
  LaunchOptions options{.min_seconds = kShortestSample, .is_watched = true};
  if (benchmark.clock == Clock::kItsOwn) options.min_seconds = kOneIteration;
  if (policy.warm_up_seconds == 0.0) options.warm_up_seconds = 0;
  return options;
}

LaunchOptions tracing_options(const BenchmarkPair& pair) {
  const double share = timed_share(*pair.head);
  return {.min_seconds = std::clamp(kLongIterationsAsked * iteration_seconds(pair.head),
                                    kShortestTracing * share, kLongestLongLaunch * share),
          .warm_up_seconds = 0};
}

bool may_hide_rare_cost(const BenchmarkPair& pair) {
  if (pair.samples.empty() || !pair.base->result.ran_as_asked || !pair.head->result.ran_as_asked)
    return false;
  const double each = pair.samples.back().head.front().iterations / pair.head->result.threads;
  return each > 0 && each < long_iterations(pair);
}

bool keeps_one_core_busy(const Benchmark& benchmark, const Usage& usage, const Usage& start_up) {
  if (!benchmark.ran() || benchmark.result.threads > 1 || benchmark.clock == Clock::kItsOwn) {
    return false;
  }
  const Run& run = benchmark.result.runs.front();
  const double main = usage.main_thread_cpu_seconds;
  // A program may fork as it starts. But a script's main
  // thread is not the one that runs the loop.
  const bool one_thread =
      usage.cpu_seconds - usage.children_cpu_seconds <= main * 1.01 &&
      usage.children_cpu_seconds <= 0.01 * main + 3 * start_up.children_cpu_seconds &&
      main * 1.01 >= run.cpu_nanoseconds * run.iterations / kNanosecondsPerSecond && main > 0;
  // How often its children wait depends on who runs first.
  const std::int64_t usual_waits =
      kWaitsOfAnyProcess + (start_up.children_cpu_seconds > kLeastChild ? 2 * start_up.waits : 0);
  // On a busy machine the wall clock runs ahead even of a thread that never waits.
  return one_thread &&
         (run.real_nanoseconds <= run.cpu_nanoseconds * 1.005 ||
          (usage.waits <= usual_waits && share_asleep(benchmark.result, usage) <= kLeastSoloWait));
}

bool has_slept(const BenchmarkPair& pair, const Launched& base, const Launched& head) {
  const auto asleep = [](const Usage& usage) {
    return usage.wall_seconds - usage.cpu_seconds - usage.queued_seconds;
  };
  // A long set-up queues for so long that the loop's own figures show nothing.
  const double usual = 2 * asleep(base.usage) + kSleepOfAnyProcess;
  const double more = head.usage.waits > base.usage.waits
                          ? (asleep(head.usage) - usual) * kNanosecondsPerSecond
                          : 0;
  return pair.policy.method == Method::kAuto &&
         std::ranges::any_of(head.results, [&](const Result& result) {
           return !result.runs.empty() && (share_asleep(result, head.usage) > kLeastLaterWait ||
                                           more > kLeastLaterWait * result.runs[0].cpu_nanoseconds *
                                                      result.runs[0].iterations);
         });
}

bool shares_a_core(const BenchmarkPair& pair) {
  // A benchmark's own clock would count the other side's turns too.
  if (pair.may_use_device()) return false;
  if (pair.policy.method != Method::kAuto) return pair.policy.method == Method::kSharedCore;
  return pair.base->keeps_one_core_busy && pair.head->keeps_one_core_busy;
}

Priority priority_for(const BenchmarkPair& pair) {
  // A thread that spins on a GPU would, in real time, hold up the driver's work on its core.
  if (pair.may_use_device()) return Priority::kHigh;
  const std::size_t threads =
      std::max(pair.base ? pair.base->most_threads : 0, pair.head->most_threads);
  // Real-time threads each get a core at once. But where they outnumber the cores they take turns
  // too slowly, and no quota holds them back.
  const bool fits = threads > 1 && threads <= allowed_cores().size() && !cpu_quota();
  return fits ? Priority::kRealTime : Priority::kHigh;
}

SampleLength::SampleLength(const BenchmarkPair& pair, bool on_one_core)
    : iterations_(std::max({kIterationsAsked, 1.25 * iterations_for_counters(pair),
                            pair.runs_long ? long_iterations(pair) : 0})),
      longest_(iterations_for_counters(pair) > 0 ? 20 * kLongestSample : kLongestSample) {
  const double iteration = iteration_seconds(pair);
  if (pair.runs_long) options_.least_iterations = kIterationsOfALongLaunch;
  options_.warm_up_seconds = warm_up_seconds(pair, iteration);
  options_.forces_warm_up = pair.policy.warm_up_seconds.has_value();
  const double shortest =
      on_one_core ? kShortestSharedSample : kShortestSample * timed_share(*pair.head);
  options_.min_seconds = std::clamp(iterations_ * iteration, shortest, longest_);
}

// Every kind is as long, or one could deny a cost that only the other reaches.
LaunchOptions SampleLength::options(Sampling kind) const {
  LaunchOptions options = options_;
  options.shares_core = kind == Sampling::kShared;
  return options;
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
