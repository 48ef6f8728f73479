// A forge is where the pull requests are. It knows the event that started a job, how to comment,
// and what a pipeline looks like. Each is a folder here, and a line in forge.cpp.
#pragma once

#include <cstdint>
#include <functional>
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
    std::string fork_point;  ///< Given where `origin` is a fork, whose base branch may lag.
  };
  struct Push {
    std::string before;        ///< Empty for a new branch or tag.
    std::string first_pushed;  ///< The oldest of the pushed commits.
    bool forced = false;
    bool may_be_forced = false;  ///< Where the forge does not say.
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
  std::int64_t run = 0;  ///< Later runs have greater numbers.
  std::string refusal;   ///< Why `commit` holds nothing of the change, if it does not.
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
  std::string report_commit;            ///< The head that the report names, if any.
  std::optional<std::string> markdown;  ///< Nothing marks the comment as outdated.
  std::string base_commit;              ///< The report's, if any.
  bool accepts = false;                 ///< Whether the change accepts something, in baselines/.
};

/// What to tell the user of a comment. Either may be empty.
struct Commented {
  std::string line;
  std::string warning;
};

struct PipelineSettings {
  /// "OWNER/REPOSITORY@REF" on GitHub, or "./FOLDER". Empty for the copy in `copy_folder`.
  std::string action;
  std::string default_branch = "main";
  Strings packages;   ///< What the project's build and that copy need from apt.
  std::string image;  ///< Such as "debian:12", if the copy runs on no other system.
  bool is_arm = false;
};

struct PipelineFile {
  std::string path;  ///< From the repository's root.
  std::string text;
  std::string needed;  ///< What a file of the user's in its place must hold,
  std::string advice;  ///< and what to tell them if it does not.
};

/// The names and the parts of messages that differ between forges.
struct ForgeWords {
  std::string name;         ///< As --forge takes it.
  Strings hosts;            ///< Globs on the names that its servers usually have.
  Strings own_files;        ///< Globs on those that it keeps in a repository.
  std::string copy_folder;  ///< Where `init` puts flopgate itself, if it is published nowhere.
  std::string token_variable;
  std::string require_the_check;
  std::string check_out_the_change;
  std::string check_out_without_credentials;  ///< Empty where no checkout can.
  std::string allow_pushing;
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

  virtual std::vector<PipelineFile> pipeline(const PipelineSettings& settings) const = 0;

  virtual const ForgeWords& words() const = 0;
};

/// The one whose job this is; outside any, GitHub.
const Forge& current_forge();

/// Throws Error if there is none of that name.
const Forge& forge_named(const std::string& name);

/// Their names, for messages.
std::string forge_names();

/// The likeliest for a repository: by the job, its origin's host, or a file that `has_file` finds.
const Forge& forge_of_repository(const std::string& origin_url,
                                 const std::function<bool(const std::string& glob)>& has_file);

/// The one to comment on, where the user names none. A job of any may comment on GitHub.
const Forge& forge_for_comment(const CommentRequest& request);

/// Whether some forge keeps the file at this path.
bool is_forge_file(const std::string& path);

/// What the documents call the Action, and earlier versions wrote where they knew none.
inline constexpr const char* kPlaceholderAction = "OWNER/flopgate@REF";

/// Returns `text` if it can name an action, and throws Error if not. The placeholder gives "".
std::string parse_action(const std::string& text);

/// An id from a job's event, or "" for one of only zeros. Throws Error, naming `source`, for
/// others.
std::string checked_commit(const std::string& id, const std::string& source);

/// A variable that holds a URL, without its final slashes.
std::string url_in(const std::string& variable, const std::string& otherwise = "");

/// The first of these variables that is set, without white space around it.
std::optional<std::string> token_in(const Strings& variables);

/// Returns `text` if it can be a comment's key, and throws Error if not.
std::string parse_comment_key(std::string_view text);

/// Whether it holds only letters, digits and `others`.
bool is_plain(std::string_view text, std::string_view others);

}  // namespace flopgate
