// Takes a benchmark's peak of memory, and counts the allocations of one iteration.
#include "probes/counting.hpp"
#include "probes/profile/places.hpp"
#include "probes/trace/traced_launch.hpp"

namespace flopgate {
namespace {

const std::vector<Metric> kAllocationMetrics = {Metric::kAllocations, Metric::kAllocatedBytes};

// A faster side would fit in more iterations, and so might hold more.
LaunchOptions briefly(Purpose purpose) {
  return {.min_seconds = kOneIteration, .purpose = purpose};
}

std::optional<LoopMarks> marks_of(const Benchmark& side) {
  return side.program->harness->loop_marks(side);
}

PendingCount start_peak(const Benchmark& side) {
  const std::optional<LoopMarks> marks = marks_of(side);
  if (!trace::kIsX86 && marks && marks->case_number > 0) {
    return []() -> Observation {
      throw Error(
          "its peak can be told from its harness's only on x86-64; set memory_tolerance = false");
    };
  }
  const bool is_first = side.listed_occurrence == 1 || (marks && marks->counted_loop > 0);
  const auto launch = std::make_shared<TracedLaunch>(
      side, briefly(Purpose::kPeak),
      trace::Orders{.task = trace::Task::kPeakMemory, .last_loop = is_first ? 1 : 0});
  return [launch] {
    const double bytes = launch->finish().trace.peak_bytes;
    if (bytes == 0) throw Error("this kernel does not give VmHWM in /proc; use a virtual machine");
    return Observation{.counts = {{Metric::kPeakMemory, bytes}}};
  };
}

std::shared_ptr<TracedLaunch> launch_with_iterations(const Benchmark& side, int iterations,
                                                     Purpose purpose) {
  return std::make_shared<TracedLaunch>(
      side, briefly(purpose),
      trace::Orders{.task = trace::Task::kAllocations, .iterations = iterations});
}

// A loop of two iterations less a loop of one leaves the second iteration: without a buffer, say,
// that only the first one grows.
PendingCount start_allocations(Benchmark& side, const Benchmark* other, Places& places,
                               Purpose purpose = Purpose::kCount) {
  return [&side, other, &places, purpose, first = launch_with_iterations(side, 1, purpose)] {
    std::vector<Traced> launches = {first->finish()};
    std::vector<trace::CountedLoop> loops = {shortest_loop(side, launches[0])};
    std::vector<double> factors = {1 / loops[0].iterations};
    if (marks_of(side)->may_run_twice) {
      launches.push_back(launch_with_iterations(side, 2, purpose)->finish());
      loops.push_back(shortest_loop(side, launches[1]));
      const double more = loops[1].iterations - loops[0].iterations;
      if (more > 0) factors = {-1 / more, 1 / more};
    }
    Observation counted;
    for (const Metric metric : kAllocationMetrics) {
      ProfileSum sum;
      double count = 0;
      for (std::size_t i = 0; i < factors.size(); ++i) {
        count += factors[i] * loops[i].total.counts.at(metric);
        sum.add(places.of(launches[i].trace.frames, side, other), loops[i].stacks[metric],
                factors[i]);
      }
      counted.counts[metric] = std::max(count, 0.0);
      side.profiles[metric] = sum.profile();
    }
    return counted;
  };
}

// An interpreter allocates to follow its lines, so that launch names the call sites and no more.
void name_interpreted_sites(BenchmarkPair& pair, Places& places) {
  try {
    const PendingCount base = start_allocations(*pair.base, &*pair.head, places, Purpose::kLines);
    const PendingCount head = start_allocations(*pair.head, &*pair.base, places, Purpose::kLines);
    base();
    head();
  } catch (const Error&) {
    pair.base->profiles.clear();
  }
}

class MemoryProbe : public Probe {
 public:
  std::string_view activity() const override { return "measuring the memory"; }

  bool is_wanted(const BenchmarkPair& pair, const Sides& sides) const override {
    return !counting_policy(pair, sides).memory_tolerance.empty();
  }

  BenchmarkPair observe(BenchmarkPair pair, const Sides& sides,
                        const WouldFail& would_fail) override {
    const std::map<Metric, double> gated = counting_policy(pair, sides).memory_tolerance;
    if (gated.contains(Metric::kPeakMemory)) {
      const auto start = [this](Benchmark& side, int earlier) { return peak_of(side, earlier); };
      count_sides(pair, sides, {{Metric::kPeakMemory}, start}, would_fail);
    }
    const bool has_loop = marks_of(*pair.head) || (pair.both_ran() && marks_of(*pair.base));
    // A rule that gates only allocations must not pass where there are none to count.
    if (gated.contains(Metric::kPeakMemory) && (!has_loop || gated.size() == 1)) return pair;
    // The call sites are looked at closely only where they will be shown.
    const auto start = [&](Benchmark& side, int earlier) -> PendingCount {
      if (!marks_of(side)) {
        return []() -> Observation {
          throw Error(
              "its harness has no iterations; gate the peak: memory_tolerance = {{ peak_memory = "
              "\"5%\" }}");
        };
      }
      if (earlier == 0 || !pair.both_ran()) return start_allocations(side, nullptr, places_);
      return start_allocations(side, &side == &*pair.head ? &*pair.base : &*pair.head, places_);
    };
    count_sides(pair, sides, {kAllocationMetrics, start}, would_fail);
    if (pair.both_ran() && pair.head->program->harness->is_interpreted() && marks_of(*pair.base) &&
        would_fail(pair, sides, kAllocationMetrics)) {
      name_interpreted_sites(pair, places_);
    }
    for (std::optional<Benchmark>* side : {&pair.base, &pair.head}) {
      if (*side && (*side)->counts_of(Metric::kAllocations).size() < 2) (*side)->profiles.clear();
    }
    return pair;
  }

 private:
  // Where a program cannot run its cases apart, they have one peak.
  PendingCount peak_of(const Benchmark& side, int earlier) {
    if (!side.shares_launch || marks_of(side)) return start_peak(side);
    const std::pair key(side.program.get(), earlier);
    if (peaks_.contains(key)) return [this, key] { return peaks_.at(key); };
    return [this, key, pending = start_peak(side)] { return peaks_[key] = pending(); };
  }

  std::map<std::pair<const Program*, int>, Observation> peaks_;
  Places places_;
};

}  // namespace

std::unique_ptr<Probe> memory_probe() {
  return std::make_unique<MemoryProbe>();
}

std::vector<Metric> observable_memory(const Benchmark& benchmark, bool tries_allocations) {
  std::vector<Metric> metrics;
  try {
    start_peak(benchmark)();
    metrics = {Metric::kPeakMemory};
    if (!tries_allocations || !marks_of(benchmark)) return metrics;
    Benchmark side = benchmark;
    Places places;
    start_allocations(side, nullptr, places)();
    append(metrics, kAllocationMetrics);
  } catch (const Error&) {
    // The rest is left out.
  }
  return metrics;
}

}  // namespace flopgate
