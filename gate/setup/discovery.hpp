// Finds how a CMake project builds its Google Benchmark programs, by configuring it.
#pragma once

#include "repo/workspace.hpp"
#include "setup/draft.hpp"

namespace flopgate {

struct Discovery {
  Draft draft;
  CMakeProject project;
  bool builds_the_library = false;
  Strings notes;
};

/// `workspace` holds `sources`. The user's `arguments` go to every configuration. Throws Error,
/// with what was tried and what to do, if it finds no such program.
Discovery discover(const Workspace& workspace, const Sources& sources, const Strings& arguments,
                   Progress& progress);

}  // namespace flopgate
