#pragma once

#include "os/process.hpp"

namespace flopgate {

/// The git program, for what libgit2 cannot do in every checkout: status and work trees. It runs no
/// hook and takes no lock on the user's index.
struct Git {
  fs::path folder;
  Environment extra_environment;
  std::string input;  ///< Its standard input.

  /// Its standard output. Throws Error with git's own message if it fails.
  std::string output(const Strings& arguments) const;

  /// Its output without the final line feed, or nothing if it fails.
  std::optional<std::string> answer(const Strings& arguments) const;

  /// The absolute path that `git rev-parse` gives for a question such as --git-common-dir.
  fs::path path(const std::string& question) const;
};

/// The root of the working tree that holds `folder`. Throws Error if none does.
fs::path find_repository(const fs::path& folder);

/// This process's environment without the variables, set in hooks, that aim git at one repository.
Environment environment_without_git();

}  // namespace flopgate
