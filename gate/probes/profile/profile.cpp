// Chooses the benchmarks to explain, and profiles both sides of each.
#include <cmath>

#include "os/machine.hpp"
#include "probes/probe.hpp"
#include "probes/profile/places.hpp"
#include "probes/trace/traced_launch.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

constexpr std::size_t kMostProfiled = 5;
// For both sides. Looking up names and lines comes on top.
constexpr double kProfileSeconds = 4;
constexpr std::size_t kFewestSamples = 10;
// The tracer ends it as soon as it has enough, which takes longer on a busy machine.
constexpr double kLeastSecondsAsked = 1.5;

double iteration_seconds(const Benchmark& side) {
  const Run& run = side.result.runs.front();
  const double own = run.real_nanoseconds / kNanosecondsPerSecond;
  // A clock of its own may show more time than has passed.
  return side.clock == Clock::kItsOwn ? std::min(own, side.smoke_seconds) : own;
}

// A share is as sure as the root of its samples, so a small slowdown needs many.
double seconds_to_sample(const BenchmarkPair& pair, double ratio) {
  const double share = 1 - 1 / ratio;
  const double iterations = 3 * iteration_seconds(*pair.head);
  return std::clamp(std::max(0.015 / (share * share), iterations), 0.1, 1.5);
}

class SideProfile {
 public:
  SideProfile(const Benchmark& side, const Benchmark& other) : side_(side), other_(other) {}

  void start(double seconds, double most_seconds) {
    // It is ended only after many iterations, or its last would count in part.
    const double enough = std::max(seconds, 20 * iteration_seconds(side_));
    if (const auto marks = side_.program->harness->loop_marks(side_))
      most_seconds += marks->seconds_before;
    launch_.emplace(
        side_,
        LaunchOptions{.min_seconds = std::max(seconds, kLeastSecondsAsked),
                      .purpose = Purpose::kProfile},
        trace::Orders{
            .task = trace::Task::kSamples, .enough_seconds = enough, .most_seconds = most_seconds});
  }

  void finish(Places& places) {
    const trace::Trace trace = launch_->finish().trace;
    double seconds = 0;
    for (const CallStack& sample : trace.samples) seconds += sample.amount;
    if (trace.ran_out && (trace.includes_set_up || seconds < 0.9 * iteration_seconds(side_))) {
      throw Error("a launch takes too long; a smaller case would be explained");
    }
    sum_.add(places.of(trace.frames, side_, &other_), trace.samples, 1);
    ++launches_;
    seconds_ += seconds;
    samples_ += trace.samples.size();
    includes_set_up_ |= trace.includes_set_up;
  }

  // A program that decides its own length may be a short one.
  bool wants_more(double seconds) const {
    return seconds_ < (includes_set_up_ ? seconds : seconds / 4);
  }

  bool has_enough() const { return samples_ >= 10 * kFewestSamples; }

  CallProfile profile() const {
    if (samples_ < kFewestSamples) throw Error("it runs too briefly to be sampled");
    CallProfile all = sum_.profile();
    for (CallStack& stack : all.stacks) stack.amount /= launches_;
    all.samples = samples_;
    all.includes_set_up = includes_set_up_;
    return all;
  }

 private:
  const Benchmark& side_;
  const Benchmark& other_;
  std::optional<TracedLaunch> launch_;
  ProfileSum sum_;
  double launches_ = 0;
  double seconds_ = 0;
  std::size_t samples_ = 0;
  bool includes_set_up_ = false;
};

void profile_pair(BenchmarkPair& pair, double ratio, Places& places) {
  if (!trace::kIsX86) throw Error("profiles are taken only on x86-64");
  const Stopwatch stopwatch;
  const double seconds = seconds_to_sample(pair, ratio);
  // At once they meet the same machine, but must not take each other's cores or device.
  const bool at_once =
      usable_cores() > 1 && !pair.may_use_device() &&
      (pair.shares_core || std::max(pair.base->most_threads, pair.head->most_threads) <= 1);
  SideProfile base(*pair.base, *pair.head);
  SideProfile head(*pair.head, *pair.base);
  for (int rounds = 1;; ++rounds) {
    base.start(seconds, at_once ? kProfileSeconds : kProfileSeconds / 2);
    if (!at_once) base.finish(places);
    head.start(seconds, at_once ? kProfileSeconds : kProfileSeconds / 2);
    if (at_once) base.finish(places);
    head.finish(places);
    const double after_another = stopwatch.seconds() * (rounds + 1) / rounds;
    const bool is_done = base.has_enough() && head.has_enough() &&
                         (!head.wants_more(seconds) || after_another > 6 * seconds);
    if (is_done || after_another > kProfileSeconds) break;
  }
  CallProfile before = base.profile();
  pair.head->profiles[Metric::kTime] = head.profile();
  pair.base->profiles[Metric::kTime] = std::move(before);
}

}  // namespace

Observed profile_slowdowns(BenchmarkPairs pairs, const Sides& sides, const SlowdownOf& slowdown_of,
                           Progress& progress) {
  if (environment_value("FLOPGATE_PROFILE") == "0") return {std::move(pairs), {}};
  struct Slowed {
    BenchmarkPair* pair;
    double ratio;
    int rank = 0;  // in its family
  };
  std::vector<Slowed> slowed;
  for (BenchmarkPair& pair : pairs) {
    if (!pair.both_ran() || !pair.base->program || !pair.head->program) continue;
    if (const std::optional<double> ratio = slowdown_of(pair, sides))
      slowed.push_back({&pair, *ratio});
  }
  // The worst of each family first, as its other sizes are likely to have the same cause.
  std::ranges::stable_sort(slowed, std::greater(), &Slowed::ratio);
  std::map<BenchmarkId, int> families;
  for (Slowed& one : slowed) one.rank = families[one.pair->id().family()]++;
  std::ranges::stable_sort(slowed, {}, &Slowed::rank);
  slowed.resize(std::min(slowed.size(), kMostProfiled));

  Places places;
  std::map<std::string, Strings> failures;
  for (const Slowed& one : slowed) {
    const std::string step = "profiling " + one.pair->id().name;
    &one == &slowed.front() ? progress.stage(step) : progress.update(step);
    try {
      profile_pair(*one.pair, one.ratio, places);
    } catch (const std::exception& error) {
      failures[error.what()].push_back(one.pair->id().name);
    }
  }
  Strings notes;
  for (const auto& [why, names] : failures) {
    notes.push_back(fmt::format("no profile of {}: {}", join(names, ", "), why));
  }
  return {std::move(pairs), notes};
}

}  // namespace flopgate
