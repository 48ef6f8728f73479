// What a GitHub workflow says of its run: its variables, and the payload of its event.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "system/environment.hpp"

namespace flopgate {

/// What the event does not have is empty or zero. Commit ids are checked to be hexadecimal; branch
/// names are an outsider's text.
struct Event {
  struct PullRequest {
    std::int64_t number = 0;
    std::string head_commit;
    std::string base_commit;  ///< May lag behind what the test merge was made from.
    std::string base_branch;
  };

  struct Push {
    std::string before;        ///< Empty for a new branch or tag.
    std::string first_pushed;  ///< The oldest of the pushed commits.
    bool forced = false;
  };

  struct MergeGroup {
    std::string base_commit;
    std::string base_branch;
  };

  /// The run whose end started this one.
  struct WorkflowRun {
    std::int64_t id = 0;
    std::string event;
    std::string head_commit;
    std::string head_branch;
    std::string head_owner;
    std::int64_t head_repository_id = 0;
  };

  std::string name;        ///< "pull_request", "push"...
  std::string repository;  ///< "owner/name"
  std::string server_url;  ///< Both without a final slash, and github.com's by default.
  std::string api_url;
  std::string run_id;
  std::string commit;  ///< GITHUB_SHA: on a pull request, the test merge.
  std::string ref;     ///< In full: "refs/heads/main".
  std::string default_branch;

  std::optional<PullRequest> pull_request;
  std::optional<Push> push;
  std::optional<MergeGroup> merge_group;
  std::optional<WorkflowRun> workflow_run;
};

/// Throws Error, naming the field, for a payload that is damaged or lacks what its event needs.
Event parse_event(const Environment& variables, std::string_view payload);

/// This process's event, or nothing outside a workflow.
std::optional<Event> current_event();

}  // namespace flopgate
