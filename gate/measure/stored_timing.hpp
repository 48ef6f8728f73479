// Timing the head by itself, on the wall clock, for a machine that never changes.
#pragma once

#include <vector>

#include "measure/survey.hpp"

namespace flopgate {

/// Measures every gauge of every benchmark that the head ran. A launch that fails replaces the
/// head's result.
StoredTimings take_timings(std::vector<Subject>& subjects, const Sides& sides, const Harness& head,
                           Progress& progress);

/// Reads the gauges against the timings that the head's baselines hold for this machine.
/// Returns notes on those that have none, and are left without a reading.
Strings time_against_stored(std::vector<Subject>& subjects, const Sides& sides, const Harness& head,
                            Progress& progress);

}  // namespace flopgate
