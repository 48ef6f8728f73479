#pragma once

#include <vector>

#include "verdict/subject.hpp"

namespace flopgate {

/// Reads each gauge from the repetitions that the two sides already hold, on the wall clock.
void read_unpaired(std::vector<Subject>& subjects, const Sides& sides);

}  // namespace flopgate
