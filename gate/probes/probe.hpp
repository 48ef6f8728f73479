// A probe observes one more thing about a benchmark, in launches that are not timed. Each is a
// folder here, and a line in probe.cpp.
#pragma once

#include <functional>

#include "evidence/evidence.hpp"
#include "os/progress.hpp"

namespace flopgate {

/// Whether the observations so far would fail the change, and so are worth repeating.
using WouldFail = std::function<bool(const BenchmarkPair&, const Sides&)>;

class Probe {
 public:
  virtual ~Probe() = default;

  /// What it does, for the progress line: "counting the instructions".
  virtual std::string_view activity() const = 0;

  /// Whether the policy asks for it. The head has run the benchmark.
  virtual bool is_wanted(const BenchmarkPair& pair, const Sides& sides) const = 0;

  /// The pair with each side's observations, or why there are none.
  virtual BenchmarkPair observe(BenchmarkPair pair, const Sides& sides,
                                const WouldFail& would_fail) const = 0;

  /// What its figures for these pairs leave out.
  virtual Strings notes(const std::vector<const BenchmarkPair*>& observed) const = 0;
};

struct Observed {
  BenchmarkPairs pairs;
  Strings notes;
};

/// Runs every probe on the benchmarks that ask for it.
Observed observe(BenchmarkPairs pairs, const Sides& sides, const WouldFail& would_fail,
                 Progress& progress);

/// Executed FLOPs and instructions, under Valgrind.
const Probe& executed_probe();

}  // namespace flopgate
