#pragma once

#include <vector>

#include "verdict/report.hpp"
#include "verdict/subject.hpp"

namespace flopgate {

/// Every check of one benchmark.
std::vector<Check> judge(const Subject& subject, const Sides& sides);

/// Adds every check and change of policy to the report, and an error if nothing in it compares
/// anything.
void judge_all(const std::vector<Subject>& subjects, const Sides& sides, Report& report);

}  // namespace flopgate
