#pragma once

#include <vector>

#include "measure/harness.hpp"
#include "system/progress.hpp"
#include "verdict/subject.hpp"

namespace flopgate {

struct Harnesses {
  Harness base;
  Harness head;
  std::map<std::string, Harness> stand_ins;  ///< By commit.

  const Harness& of_base(const Benchmark& benchmark) const {
    return benchmark.stand_in.empty() ? base : stand_ins.at(benchmark.stand_in);
  }
};

/// Launches each side of each benchmark once, by itself, for its counters, label and errors.
/// One that has been launched already is left alone.
void survey(std::vector<Subject>& subjects, const Sides& sides, const Harnesses& harnesses,
            Progress& progress);

}  // namespace flopgate
