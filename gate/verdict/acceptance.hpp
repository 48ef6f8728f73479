// The baselines under which the head would pass.
#pragma once

#include <functional>
#include <vector>

#include "verdict/model_subject.hpp"
#include "verdict/subject.hpp"

namespace flopgate {

/// The head's baselines with the counts of `subjects` and their rises, and without the benchmarks
/// that are gone. An entry that is no subject stays if `keep` says so. Throws Error if a benchmark
/// did not run.
Baselines accept_counts(const std::vector<Subject>& subjects, const Sides& sides,
                        const std::function<bool(const BenchmarkId&)>& keep);

/// The head's baselines with the counts of `subjects`, and without those that are gone. Throws
/// Error if a claim's command failed.
Baselines accept_models(const std::vector<ModelSubject>& subjects, const Sides& sides);

/// Adds an allowance, in place of any that this change already has for the same glob and gauge.
void accept_slower(Baselines& head, const Baselines& base, Allowance allowance,
                   const std::string& reason);

/// Stores timings for a machine, and drops its timings of benchmarks that are no longer listed.
void accept_timings(Baselines& head, const std::string& machine, const StoredTimings& timings);

}  // namespace flopgate
