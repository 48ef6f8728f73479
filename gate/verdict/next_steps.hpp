#pragma once

#include <string>

#include "verdict/report.hpp"

namespace flopgate {

/// The commands that a report's advice is built from, each with the options that pick the base.
struct Commands {
  std::string check = "flopgate check";
  std::string accept = "flopgate accept";
  std::string selection;  ///< Options such as --suite, each behind a space.
};

/// Says, for each check that fails, errs or is undecided, what to run next.
void add_next_steps(Report& report, const Commands& commands);

/// The same for two result files; `compare` is the command that compared them.
void add_next_steps_for_files(Report& report, const std::string& compare);

}  // namespace flopgate
