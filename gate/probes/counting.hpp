// What the probes that count have in common: both sides at once, and again where that would fail.
#pragma once

#include "probes/probe.hpp"

namespace flopgate {

/// Waits for a count that is under way. Throws Error, with the remedy, if there is none.
using PendingCount = std::function<Observation()>;

struct Counting {
  std::vector<Metric> metrics;
  /// Starts to count a side; the number says how often it has been counted before.
  std::function<PendingCount(Benchmark&, int)> start;
  bool first_is_cold = false;  ///< The first count may include lazy set-up, and later ones do not.
};

/// Adds observations to each side that ran, or says why there are none.
void count_sides(BenchmarkPair& pair, const Sides& sides, const Counting& counting,
                 const WouldFail& would_fail);

}  // namespace flopgate
