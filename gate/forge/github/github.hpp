#pragma once

#include "forge/actions.hpp"

namespace flopgate {

const Forge& github();

Connection github_connection(const std::string& api_url, const std::string& token);

Thread github_thread(const std::string& repository, std::int64_t pull_request);

/// The gate's workflow, the one that comments for forks, and the Action's files if it is a copy.
std::vector<PipelineFile> workflow_files(const PipelineSettings& settings);

}  // namespace flopgate
