// `flopgate init`, and its steps.
#pragma once

#include "setup/cmake_project.hpp"

namespace flopgate {

struct DraftSuite {
  BenchmarkTarget target;
  std::map<std::string, std::string> excluded;  ///< Why, by the benchmark's name.
  std::set<std::string> without_count;          ///< Benchmarks whose `flops` counter is no count.
};

/// The first flopgate.toml of a project.
struct Draft {
  std::string source_folder = ".";
  Strings cmake_arguments;
  bool is_multi_config = false;
  std::vector<DraftSuite> suites;
  std::map<std::string, std::string> left_out;  ///< Why, by the target's name.

  std::string configure_command() const;
  std::string build_command(const Strings& targets) const;

  /// With comments that explain it.
  std::string text() const;
};

struct Discovery {
  Draft draft;
  CMakeProject project;
  bool builds_the_library = false;
  Strings notes;
};

/// Finds how a CMake project builds its benchmark programs, by configuring it.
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
