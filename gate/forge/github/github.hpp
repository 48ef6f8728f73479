#pragma once

#include "forge/forge.hpp"
#include "forge/github/api.hpp"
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

inline constexpr const char* kUnknownAction = "OWNER/flopgate@REF";

/// The gate's workflow, then the one that comments for forks.
std::vector<PipelineFile> workflow_files(const PipelineSettings& settings);

// The one comment that flopgate keeps on a pull request.

struct Comment {
  std::string repository;  ///< "owner/name"
  std::int64_t pull_request = 0;
  std::string key = "default";  ///< Each key has a comment of its own.
  std::string author;           ///< The login that the token writes as; found out if empty.
  std::string commit;           ///< The pull request's head that the text is about.
  std::int64_t run = 0;         ///< Later runs have greater numbers; zero if there is none.
  std::string markdown;
};

struct Delivery {
  enum class Outcome { kCreated, kUpdated, kUnchanged, kOutdated, kForbidden };

  Outcome outcome = Outcome::kUnchanged;
  std::string detail;   ///< The comment's URL, or why nothing was written.
  std::string warning;  ///< Of something that the user should set.
};

/// Creates the comment or updates it, unless a newer push or a later run has overtaken this one.
/// Only a comment that starts with the key's marker and is by the token's own login counts.
Delivery deliver_comment(const Connection& connection, const Comment& comment);

/// The open pull request whose head is the repository, branch and commit that a run judged, as
/// GitHub tells it; nothing if it has been closed or has moved on. `claimed` is the run's own word,
/// and only chooses among those. Throws Error if that leaves several, or the claim is false.
std::optional<std::int64_t> pull_request_of_run(const Connection& connection,
                                                const std::string& repository,
                                                const GitHubEvent::WorkflowRun& run,
                                                std::optional<std::int64_t> claimed);

}  // namespace flopgate
