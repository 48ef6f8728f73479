// Evidence in, a Report out. Nothing here touches a file, a process or a clock.
#pragma once

#include "evidence/evidence.hpp"

namespace flopgate {

Report judge(const Evidence& evidence);

/// Every check of one benchmark.
std::vector<Check> judge_pair(const BenchmarkPair& pair, const Sides& sides);

/// Whether what the probes have observed so far would fail even a strict check.
bool observations_fail(const BenchmarkPair& pair, const Sides& sides);

/// The commit to measure drift against: the base's reference, or the head's where the base has
/// none.
std::optional<std::string> reference_of(const Sides& sides);

/// Whether the change moves or drops the base's reference, and so accepts the drift from it.
bool moves_reference(const Sides& sides);

/// Whether the verdict on a `total` drift hangs on a closer look at the `change`'s own share.
bool needs_share(const BenchmarkPair& change, const BenchmarkPair& total, const Sides& sides);

}  // namespace flopgate
