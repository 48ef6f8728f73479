// Finds how a CMake project builds its benchmark programs, by configuring it.
#pragma once

#include "setup/draft.hpp"
#include "workspace/workspace.hpp"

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

/// What a hosted runner must install to configure a project as this machine did.
struct RunnerPackages {
  Strings names;    ///< Of apt's packages.
  Strings unknown;  ///< Paths that CMake found, and for which no such package is known.
};

/// Asks dpkg, where there is one, who owns the libraries that CMake found. What lies in
/// `own_folder` comes from the project or its build.
RunnerPackages runner_packages(const Discovery& discovery, const fs::path& own_folder);

/// Builds a draft and runs each benchmark. Returns it without what would keep a check from judging:
/// programs that do not build or list, benchmarks that fail, counters that are no counts. Throws
/// Error, with the first cause, if nothing would be left.
Draft smoke_test(Draft draft, Workspace& workspace, Progress& progress);

}  // namespace flopgate
