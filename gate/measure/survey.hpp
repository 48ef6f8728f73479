#pragma once

#include <vector>

#include "measure/harness.hpp"
#include "system/progress.hpp"
#include "verdict/subject.hpp"

namespace flopgate {

struct Harnesses {
  Harness base;
  Harness head;
};

/// Launches each side of each benchmark once, by itself, for its counters, label and errors.
void survey(std::vector<Subject>& subjects, const Sides& sides, const Harnesses& harnesses,
            Progress& progress);

}  // namespace flopgate
