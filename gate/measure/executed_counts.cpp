#include "measure/executed_counts.hpp"

#include <algorithm>
#include <cmath>
#include <list>

#include "measure/counting_launch.hpp"
#include "system/machine.hpp"
#include "verdict/judge_executed.hpp"

namespace flopgate {
namespace {

// Under callgrind, a second iteration of this length costs less than starting does.
constexpr double kCheapNanoseconds = 200'000;

// Threads that wait for each other vary their instructions a little.
constexpr double kRepeatsWithin = 0.001;
constexpr int kMostCounts = 5;

// The sides of one benchmark that can be counted.
class Counter {
 public:
  Counter(Subject& subject, const Harnesses& harnesses) {
    sides_.push_back({*subject.head, harnesses.head});
    if (subject.both_ran()) sides_.push_back({*subject.base, harnesses.of_base(*subject.base)});
  }

  bool is_cheap() const {
    return std::ranges::any_of(sides_, [](const Counted& side) {
      return side.benchmark.result.runs.front().real_nanoseconds < kCheapNanoseconds;
    });
  }

  // Both at once, as no count depends on the clock.
  void count(bool warm) {
    std::list<CountingLaunch> launches;
    for (const Counted& side : sides_) launches.emplace_back(side.harness, side.benchmark, warm);
    for (const Counted& side : sides_) {
      try {
        side.benchmark.executions.push_back(finish_or_repeat(launches.front(), side, warm));
      } catch (const Error& error) {
        side.benchmark.uncountable = error.what();
        side.benchmark.executions.clear();
      }
      launches.pop_front();
    }
    sides_.remove_if([](const Counted& side) { return side.benchmark.executions.empty(); });
  }

  bool repeats() const {
    const auto near = [](double a, double b) { return std::abs(a - b) <= kRepeatsWithin * a; };
    return std::ranges::all_of(sides_, [&](const Counted& side) {
      const std::vector<Execution>& all = side.benchmark.executions;
      return all.size() > 1 && std::ranges::all_of(all, [&](const Execution& other) {
               return near(all[0].flops, other.flops) &&
                      near(all[0].instructions, other.instructions);
             });
    });
  }

  void forget_first() {
    for (const Counted& side : sides_)
      side.benchmark.executions.erase(side.benchmark.executions.begin());
  }

 private:
  struct Counted {
    Benchmark& benchmark;
    const Harness& harness;
  };

  // A base that cannot be counted excuses the head, so one failure is not believed.
  static Execution finish_or_repeat(CountingLaunch& launch, const Counted& side, bool warm) {
    try {
      return launch.finish();
    } catch (const std::runtime_error&) {
      return CountingLaunch(side.harness, side.benchmark, warm).finish();
    }
  }

  std::list<Counted> sides_;
};

void count_until_settled(Subject& subject, const Sides& sides, const Harnesses& harnesses) {
  const auto would_fail = [&] {
    return std::ranges::any_of(judge_executed(subject, sides),
                               [](const Check& check) { return fails_gate(check, true); });
  };
  Counter counter(subject, harnesses);
  const bool starts_warm = counter.is_cheap();
  counter.count(starts_warm);
  for (int counts = 2; counts <= kMostCounts && would_fail() && !counter.repeats(); ++counts) {
    counter.count(true);
    // Lazy set-up in the first iteration must not fail a benchmark.
    if (counts == 2 && !starts_warm && !counter.repeats()) counter.forget_first();
  }
}

}  // namespace

Strings count_executed(std::vector<Subject>& subjects, const Sides& sides,
                       const Harnesses& harnesses, Progress& progress) {
  std::vector<Subject*> on_processor;
  std::size_t on_device = 0;
  for (Subject& subject : subjects) {
    if (!subject.head || !subject.head->ran() || !asks_for_executed(subject, sides)) continue;
    if (runs_on_gpu(*subject.head, subject.policy)) {
      ++on_device;
    } else {
      on_processor.push_back(&subject);
    }
  }

  Strings notes;
  if (on_device > 0) {
    notes.push_back(fmt::format("executed counts do not apply to a GPU, and were not taken for {}",
                                counted(on_device, "benchmark")));
  }
  if (on_processor.empty()) return notes;
  if (has_avx512()) {
    notes.emplace_back(
        "valgrind hides this processor's AVX-512, so code that chooses at run time was counted on "
        "its AVX2 path");
  }
  progress.stage("counting the instructions of " + counted(on_processor.size(), "benchmark"));
  std::size_t done = 0;
  for (Subject* subject : on_processor) {
    progress.update(
        fmt::format("counting {} of {}: {}", ++done, on_processor.size(), subject->id().name));
    count_until_settled(*subject, sides, harnesses);
  }
  return notes;
}

}  // namespace flopgate
