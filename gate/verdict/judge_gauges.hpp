#pragma once

#include <vector>

#include "verdict/report.hpp"
#include "verdict/subject.hpp"

namespace flopgate {

/// Turns the readings of a benchmark that the head ran into a check for each gauge. A gauge that
/// could have been read and was not is an error.
std::vector<Check> judge_gauges(const Subject& subject, const Sides& sides);

/// Whether it called SkipWithMessage, lacks its GPU, or gave an error that the policy allows.
bool is_skipped(const Result& result, const Policy& policy);

}  // namespace flopgate
