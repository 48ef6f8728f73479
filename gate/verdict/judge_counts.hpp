#pragma once

#include <vector>

#include "verdict/report.hpp"
#include "verdict/subject.hpp"

namespace flopgate {

/// Holds the counts of a benchmark that the head ran against each other, the head's baselines and,
/// where those are silent, the base.
std::vector<Check> judge_counts(const Subject& subject, const Sides& sides);

/// Whether this change's baselines accept that a count, or with Metric::kTime the whole benchmark,
/// is gone.
bool accepts_removal(const Subject& subject, Metric metric, const Sides& sides);

}  // namespace flopgate
