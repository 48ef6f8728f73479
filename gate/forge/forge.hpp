// A forge is where the pull requests are. It knows the event that started a job, how to comment,
// and what a pipeline looks like. Each is a folder here, and a line in forge.cpp.
#pragma once

#include <cstdint>
#include <optional>

#include "text/strings.hpp"

namespace flopgate {

/// What a CI job says of itself. What it does not have is empty or zero. Commit ids are checked to
/// be hexadecimal; branch names are an outsider's text.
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

  std::string repository;  ///< "owner/name"
  std::string server_url;  ///< Without a final slash.
  std::string commit;      ///< On a pull request, the test merge.
  std::string ref;         ///< In full: "refs/heads/main".
  std::string default_branch;
  std::string refusal;  ///< Why `commit` holds nothing of the change, if it does not.
  std::optional<PullRequest> pull_request;
  std::optional<Push> push;
  std::optional<MergeGroup> merge_group;
};

/// What the user leaves out comes from the event.
struct CommentRequest {
  std::optional<std::string> repository;
  std::optional<std::int64_t> pull_request;
  std::optional<std::string> commit;
  std::optional<std::string> key;  ///< Each key has a comment of its own.
  std::optional<std::string> author;
  std::string report_commit;  ///< The head that the report names, if any.
  std::string markdown;
  std::string base_commit;  ///< The report's, if any.
  bool accepts = false;     ///< Whether the change accepts something, in baselines/.
};

/// What to tell the user of a comment. Either may be empty.
struct Commented {
  std::string line;
  std::string warning;
};

struct PipelineSettings {
  std::string action;  ///< Where the pipeline gets flopgate; empty if nobody has said.
  std::string default_branch = "main";
  Strings packages;  ///< What the project's build needs from apt.
};

struct PipelineFile {
  std::string path;  ///< From the repository's root.
  std::string text;
};

/// The parts of messages that differ between forges.
struct ForgeWords {
  const char* unknown_action;  ///< Stands in a pipeline where the action is not known.
  const char* name_the_action;
  const char* require_the_check;
  const char* check_out_the_change;
  const char* check_out_without_credentials;
  const char* token_variable;
  const char* allow_pushing;
  const char* comment_variables;
  const char* own_files;  ///< A glob on those that it keeps in a repository.
};

class Forge {
 public:
  virtual ~Forge() = default;

  /// Nothing outside one of its jobs. Throws Error, naming the field, if it is damaged.
  virtual std::optional<Event> event() const = 0;

  /// Whether this process is one of its jobs, without reading the event.
  virtual bool is_current() const = 0;

  virtual std::optional<std::string> token() const = 0;

  /// "USER:PASSWORD", with which git can use a token.
  virtual std::string git_login(const std::string& token) const = 0;

  /// Globs, in lower case, on the variables that hold its secrets, or through which a build could
  /// steer the job.
  virtual Strings secret_variables() const = 0;
  virtual Strings steering_variables() const = 0;

  /// Creates or updates the one comment, unless a newer one has overtaken it.
  virtual Commented comment(const CommentRequest& request) const = 0;

  /// Each returns `text` if it can be one, and throws Error if not.
  virtual std::string parse_repository(const std::string& text) const = 0;
  virtual std::string parse_action(const std::string& text) const = 0;

  virtual std::vector<PipelineFile> pipeline(const PipelineSettings& settings) const = 0;

  virtual const ForgeWords& words() const = 0;
};

/// The one whose job this is; outside any, the first.
const Forge& current_forge();

/// Returns `text` if it can be a comment's key, and throws Error if not.
std::string parse_comment_key(std::string_view text);

/// Whether it holds only letters, digits and `others`.
bool is_plain(std::string_view text, std::string_view others);

}  // namespace flopgate
