#pragma once

#include "forge/forge.hpp"
#include "os/environment.hpp"

namespace flopgate {

const Forge& github();

struct GitHubEvent : Event {
  /// The run whose end started this one.
  struct WorkflowRun {
    std::int64_t id = 0;
    std::string event;
    std::string head_commit;
    std::string head_branch;
    std::string head_owner;
    std::int64_t head_repository_id = 0;
  };

  std::string name;     ///< "pull_request", "push"...; empty outside a workflow.
  std::string api_url;  ///< Without a final slash, and github.com's by default.
  std::string run_id;
  std::optional<WorkflowRun> workflow_run;
};

/// From this process's variables and its event's payload. Throws Error, naming the field, for a
/// payload that is damaged or lacks what its event needs.
GitHubEvent read_github_event();

inline constexpr const char* kUnknownAction = "OWNER/flopgate@REF";

/// The gate's workflow, then the one that comments for forks.
std::vector<PipelineFile> workflow_files(const PipelineSettings& settings);

}  // namespace flopgate
