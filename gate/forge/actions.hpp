// What Gitea and Forgejo share with GitHub: the runner's variables, the events and the API's paths.
#pragma once

#include "forge/comment.hpp"

namespace flopgate {

struct ActionsEvent : Event {
  /// The run whose end started this one.
  struct WorkflowRun {
    std::int64_t id = 0;
    std::string event;
    std::string head_commit;
    std::string head_branch;
    std::string head_owner;
    std::int64_t head_repository_id = 0;
  };

  std::string name;  ///< "pull_request", "push"...; empty outside a workflow.
  std::optional<WorkflowRun> workflow_run;
};

/// From this process's variables and its event's payload. Throws Error, naming the field, for a
/// payload that is damaged or lacks what its event needs.
ActionsEvent read_actions_event();

Strings actions_steering_variables();

/// "OWNER/NAME", from the request or else the event. Throws Error if neither has one.
std::string repository_of(const CommentRequest& request, const Event& event);

/// Nothing if there is one to comment on. Outside a workflow, it throws Error if there is none.
std::optional<std::string> why_no_pull_request(const CommentRequest& request,
                                               const ActionsEvent& event);

Thread issue_thread(const std::string& repository, std::int64_t pull_request);

/// As a YAML string, and as a pattern that matches only this branch.
std::string branch_filter(std::string_view branch);

}  // namespace flopgate
