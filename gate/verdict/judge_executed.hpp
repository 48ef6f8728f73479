#pragma once

#include <vector>

#include "verdict/report.hpp"
#include "verdict/subject.hpp"

namespace flopgate {

/// An executed count that moves by no more than this share has not moved.
inline constexpr double kExecutedSlack = 0.01;

/// Whether the policy asks for the executed counts of a benchmark that the head has.
bool asks_for_executed(const Subject& subject, const Sides& sides);

/// Holds what a benchmark that the head ran executed against its formula and against the base.
/// A count that was asked for and is missing is an error.
std::vector<Check> judge_executed(const Subject& subject, const Sides& sides);

}  // namespace flopgate
