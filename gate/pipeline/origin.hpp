#pragma once

#include "repo/git.hpp"

namespace flopgate {

/// GITHUB_TOKEN or GH_TOKEN, if this step has one.
std::optional<std::string> workflow_token();

/// git in `root`, for fetching and pushing. In a GitHub workflow it uses the step's token.
Git git_for_origin(const fs::path& root);

}  // namespace flopgate
