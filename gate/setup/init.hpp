// `flopgate init`, and its steps.
#pragma once

#include "forge/forge.hpp"
#include "setup/cmake_project.hpp"

namespace flopgate {

struct DraftSuite {
  BenchmarkTarget target;
  std::map<std::string, std::string> excluded;  ///< Why, by the benchmark's name.
  Strings cases;                                ///< Those that ran, each with its time.
  std::set<std::string> without_count;          ///< Benchmarks whose `flops` counter is no count.
  std::vector<Metric> memory;                   ///< The metrics that can be taken of it.
  bool is_memory_slow = false;                  ///< Taking them would hold up every check.
};

/// The first flopgate.toml of a project.
struct Draft {
  Strings first_commands;     ///< Such as the one that configures.
  std::string build_command;  ///< Builds the {targets}, with `target_flag` before each.
  std::string target_flag;
  std::vector<DraftSuite> suites;
  std::map<std::string, std::string> left_out;  ///< Why, by the target's name.

  /// Those that build its suites. With `one_by_one`, a target that fails stops no other.
  Strings commands(bool one_by_one = false) const;

  /// With comments that explain it.
  std::string text() const;
};

struct Discovery {
  Draft draft;
  CMakeProject project;
  bool builds_the_library = false;
  Strings notes;
  Strings packages;  ///< Of apt, for its build system.
};

struct InitOptions {
  std::string action;                  ///< As PipelineSettings has it.
  Strings arguments;                   ///< For CMake or Meson.
  std::optional<std::string> command;  ///< A program of the user's own.
  Strings build;                       ///< The commands that build it.
  std::optional<std::string> forge;    ///< Its name; by default it is found out.
};

/// What `init` looks at.
struct Search {
  const Workspace& workspace;  ///< Holds `sources`.
  const Sources& sources;
  const InitOptions& options;
  Progress& progress;

  /// Those of the project's own files whose name matches, the outermost first.
  Strings files_named(const Strings& globs) const;
  std::string text_of(const std::string& path) const;
};

/// Each finds how a project builds its benchmarks, or nothing if it is of another kind. They throw
/// Error, with what was tried and what to do, if it is theirs and they find none.
std::optional<Discovery> discover_cmake(const Search& search);
std::optional<Discovery> discover_meson(const Search& search);
std::optional<Discovery> discover_bazel(const Search& search);
std::optional<Discovery> discover_cargo(const Search& search);
std::optional<Discovery> discover_python(const Search& search);

/// Builds and runs the options' command once, and proposes how to read it.
Discovery discover_command(const Search& search);

/// The first of those that finds any, and beside it the Python tests.
Discovery discover(const Search& search);

/// What a hosted runner must install to configure a project as this machine did.
struct RunnerPackages {
  Strings names;    ///< Of apt's packages.
  Strings unknown;  ///< Paths that CMake found, and for which no such package is known.
};

/// Asks dpkg, where there is one, who owns the libraries that CMake found. What lies in
/// `own_folder` comes from the project or its build.
RunnerPackages runner_packages(const Discovery& discovery, const fs::path& own_folder);

/// apt's package for each of these paths that exactly one owns.
std::map<std::string, std::string> owners_of(const std::set<std::string>& paths);

/// The libraries of this program, and the container `image` that has them. None if it needs none.
RunnerPackages needs_of_own_copy(std::string& image);

void copy_own_program(const fs::path& to);

/// Builds a draft and runs each benchmark. Returns it without what would keep a check from judging:
/// programs that do not build or list, benchmarks that fail, counters that are no counts. Throws
/// Error, with the first cause, if nothing would be left.
Draft smoke_test(Draft draft, Workspace& workspace, Progress& progress);

struct Initialised {
  Strings found;                  ///< The benchmark targets.
  std::string proposal;           ///< For a command: its suite, and the cases that this reads.
  Strings written;                ///< Paths from the repository's root.
  Strings kept;                   ///< Those that were there already.
  Strings notes;                  ///< What it could not work out, each with what to do.
  std::string require_the_check;  ///< How, on its forge.
};

/// Writes whichever of flopgate.toml, the workflows and the baselines the repository lacks. If it
/// throws, `done` holds what was done until then.
void run_init(const InitOptions& options, Initialised& done);

}  // namespace flopgate
