#pragma once

#include <string>

#include "verdict/report.hpp"

namespace flopgate {

struct TerminalStyle {
  bool colour = false;
  bool verbose = false;  ///< Lists every check, the unchanged ones too.
};

/// All three are inert in a CI job's log, whatever the names in them.
std::string render_terminal(const Report& report, const TerminalStyle& style);

/// What `accept` did: the files that it wrote, the counts that moved, and any that still fail.
std::string render_acceptance(const Strings& files, const Report& report);

/// Each cause of exit status 2, for standard error.
std::string render_errors(const Report& report);

}  // namespace flopgate
