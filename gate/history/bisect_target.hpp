// Which figure of which benchmark a bisection follows, and how it differs between two commits.
#pragma once

#include "history/bisect.hpp"

namespace flopgate {

/// Measures the bad commit beside the good one, and returns the benchmark to follow: the first with
/// a changed count, or else the one that slowed most, or else one with a worse counter. It notes in
/// `bisection` what it is and how it differs, or that nothing does.
std::optional<RecordedBenchmark> choose_target(const BisectOptions& options, Bisection& bisection);

/// How the figure that is followed differs from the base's; nothing if it is unknown.
std::optional<Difference> difference_in(const RecordedBenchmark& benchmark,
                                        const Bisection& bisection);

/// Whether the time is proven beyond the tolerance, or is about at it and proven to have risen.
bool has_slowed(const RecordedBenchmark& benchmark);

/// Null if the benchmark has none.
const RecordedCount* find_count(const RecordedBenchmark& benchmark, Metric metric);

/// Null unless both commits have it.
const RecordedCounter* find_counter(const RecordedBenchmark& benchmark, const std::string& name);

}  // namespace flopgate
