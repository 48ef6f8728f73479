#pragma once

#include <optional>

#include "pipeline/bisect.hpp"
#include "system/progress.hpp"

namespace flopgate {

/// Measures the bad commit beside the good one, and returns the benchmark to follow: the first with
/// a changed count, or else the one that slowed most. It notes in `bisection` what it is and how it
/// differs, or that nothing does.
std::optional<RecordedBenchmark> choose_target(const BisectOptions& options, Bisection& bisection,
                                               Progress& progress);

/// Whether the time is proven beyond the tolerance, or is about at it and proven to have risen.
bool has_slowed(const RecordedBenchmark& benchmark);

}  // namespace flopgate
