// The workflow files that `flopgate init` writes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "text/strings.hpp"

namespace flopgate {

/// Stands after `uses:` where nobody said which repository holds the Action.
inline constexpr std::string_view kUnknownAction = "OWNER/flopgate@REF";

struct WorkflowSettings {
  /// What follows `uses:`: OWNER/REPOSITORY@REF, or ./FOLDER for a copy in the repository.
  std::string action{kUnknownAction};
  std::string default_branch = "main";
  Strings packages;  ///< What the project's build needs from apt, such as libbenchmark-dev.
};

struct WorkflowFile {
  std::string path;  ///< From the repository's root.
  std::string text;
};

/// Returns `text` if it may follow `uses:`, and throws Error if not.
std::string parse_action(std::string_view text);

/// The gate's workflow, then the one that comments for forks.
std::vector<WorkflowFile> workflow_files(const WorkflowSettings& settings);

}  // namespace flopgate
