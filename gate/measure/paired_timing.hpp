#pragma once

#include <vector>

#include "measure/survey.hpp"

namespace flopgate {

/// Reads the gauges of every benchmark that ran on both sides, from pairs of launches, unless
/// it has a reading already. A launch
/// that fails replaces its side's result.
void time_in_pairs(std::vector<Subject>& subjects, const Sides& sides, const Harnesses& harnesses,
                   Progress& progress);

}  // namespace flopgate
