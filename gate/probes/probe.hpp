// A probe observes one more thing about a benchmark, in launches that are not timed. Each is a
// folder here, and a line in probe.cpp.
#pragma once

#include <functional>
#include <memory>

#include "evidence/evidence.hpp"
#include "os/progress.hpp"

namespace flopgate {

/// Whether the counts so far of these metrics would fail the change, and so are worth repeating.
using WouldFail =
    std::function<bool(const BenchmarkPair&, const Sides&, const std::vector<Metric>&)>;

class Probe {
 public:
  virtual ~Probe() = default;

  /// What it does, for the progress line: "counting the instructions".
  virtual std::string_view activity() const = 0;

  /// Whether the policy asks for it. The head has run the benchmark.
  virtual bool is_wanted(const BenchmarkPair& pair, const Sides& sides) const = 0;

  /// The pair with each side's observations, or why there are none.
  virtual BenchmarkPair observe(BenchmarkPair pair, const Sides& sides,
                                const WouldFail& would_fail) = 0;

  /// What its figures so far leave out.
  virtual Strings notes() const { return {}; }
};

struct Observed {
  BenchmarkPairs pairs;
  Strings notes;
};

/// Runs every probe on the benchmarks that ask for it.
Observed observe(BenchmarkPairs pairs, const Sides& sides, const WouldFail& would_fail,
                 Progress& progress);

/// Executed FLOPs and instructions.
std::unique_ptr<Probe> executed_probe();

/// The peak of memory, and allocations.
std::unique_ptr<Probe> memory_probe();

/// The metrics of memory that can be taken of a benchmark which runs.
std::vector<Metric> observable_memory(const Benchmark& benchmark, bool tries_allocations);

/// The head's time over the base's, if that is judged worse.
using SlowdownOf = std::function<std::optional<double>(const BenchmarkPair&, const Sides&)>;

/// Profiles both sides of the few benchmarks that slowed most. What fails is only a note.
Observed profile_slowdowns(BenchmarkPairs pairs, const Sides& sides, const SlowdownOf& slowdown_of,
                           Progress& progress);

}  // namespace flopgate
