#pragma once

#include <vector>

#include "verdict/report.hpp"
#include "verdict/subject.hpp"
#include "verdict/work.hpp"

namespace flopgate {

/// Holds the counts of a benchmark that the head ran against each other, the head's baselines and,
/// where those are silent, the base.
std::vector<Check> judge_counts(const Subject& subject, const Sides& sides);

/// Judges the work's count of the check's metric. `stored` is in the head's baselines, and `before`
/// in the base's or else what the base counts; `base_known` says that its absence means "new".
void hold_against_baselines(Check& check, const Work& work, const std::optional<Count>& stored,
                            const std::optional<Count>& before, bool base_known);

/// Whether a claim misses its count by the same factor or difference as the base's does.
bool is_equally_wrong(const Count& base_claim, const Count& base_count, const Count& claim,
                      const Count& count, double slack);

/// For such a claim: the change is not to blame.
void warn_of_old_fault(Check& check);

/// Whether this change adds a Removal for that check.
bool adds_removal(const BenchmarkId& id, Metric metric, const Baselines& base,
                  const Baselines& head);

/// Whether this change's baselines accept that a count, or with Metric::kTime the whole benchmark,
/// is gone.
bool accepts_removal(const Subject& subject, Metric metric, const Sides& sides);

}  // namespace flopgate
