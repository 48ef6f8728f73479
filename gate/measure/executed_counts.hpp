#pragma once

#include <vector>

#include "measure/survey.hpp"

namespace flopgate {

/// Counts what each side executes, where the policy asks for it; a count that would fail is taken
/// again. Returns notes on what the counts leave out.
Strings count_executed(std::vector<Subject>& subjects, const Sides& sides,
                       const Harnesses& harnesses, Progress& progress);

}  // namespace flopgate
