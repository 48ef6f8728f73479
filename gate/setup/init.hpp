#pragma once

#include <string>

#include "text/strings.hpp"

namespace flopgate {

struct InitOptions {
  std::string action;  ///< What follows `uses:` in the workflows.
  Strings cmake_arguments;
};

struct Initialised {
  Strings found;    ///< The benchmark targets.
  Strings written;  ///< Paths from the repository's root.
  Strings kept;     ///< Those that were there already.
  Strings notes;    ///< What it could not work out, each with what to do.
};

/// Writes whichever of flopgate.toml, the workflows and the baselines the repository lacks. If it
/// throws, `done` holds what was done until then.
void run_init(const InitOptions& options, Initialised& done);

}  // namespace flopgate
