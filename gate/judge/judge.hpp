// Evidence in, a Report out. Nothing here touches a file, a process or a clock.
#pragma once

#include "evidence/evidence.hpp"

namespace flopgate {

Report judge(const Evidence& evidence);

/// Every check of one benchmark.
std::vector<Check> judge_pair(const BenchmarkPair& pair, const Sides& sides);

/// Whether what the probes have counted so far of these metrics would fail even a strict check.
bool observations_fail(const BenchmarkPair& pair, const Sides& sides,
                       const std::vector<Metric>& metrics);

/// The head's time over the base's, if that is judged worse.
std::optional<double> slowdown_of(const BenchmarkPair& pair, const Sides& sides);

/// The baselines whose references hold: the base's, or the head's where the base has none.
const Baselines& references_of(const Sides& sides);

/// Every commit that they measure drift from, the reference first.
Strings references_in(const Baselines& baselines);

/// The one for a benchmark.
std::optional<std::string> reference_for(const BenchmarkPair& pair, const Baselines& baselines);

/// What the permissions since the reference, whose own are in `then`, gave a benchmark. `total`
/// pairs it with the reference.
DriftPast accepted_since(const Baselines& then, const BenchmarkPair& change,
                         const BenchmarkPair& total, const Sides& sides);

/// Whether the verdict on a `total` drift hangs on a closer look at the `change`'s own share.
bool needs_share(const BenchmarkPair& change, const BenchmarkPair& total, const Sides& sides);

}  // namespace flopgate
