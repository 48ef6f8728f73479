#pragma once

#include "workspace/git.hpp"

struct git_repository;

namespace flopgate {

/// The commit graph of a repository. Ids are full and hexadecimal.
class Commits {
 public:
  /// Reads through libgit2, or through the git program where libgit2 cannot: in shallow, SHA-256,
  /// reftable and some partial clones.
  explicit Commits(const fs::path& root);

  /// The commit that a revision names, if the repository has it.
  std::optional<std::string> resolve(const std::string& revision) const;

  /// Nothing if the two have no common ancestor in this repository.
  std::optional<std::string> merge_base(const std::string& a, const std::string& b) const;

  /// As the commit itself records them, even where a shallow clone lacks them.
  Strings parents(const std::string& commit) const;
  std::optional<std::string> first_parent(const std::string& commit) const;

 private:
  Git git_;
  std::shared_ptr<git_repository> library_;  ///< Null where libgit2 cannot read it.
};

// Lines of commits, oldest first.

struct LoggedCommit {
  std::string id;
  std::string subject;  ///< Printable.
  std::int64_t date = 0;
};

/// The commits that `tip` has and `after` lacks.
struct CommitRange {
  std::optional<std::string> after;
  std::string tip;
};

/// The id of a commit. Throws Error if the repository lacks it.
std::string require_commit(const Git& git, const std::string& revision);

/// Reads "REV" or "A..B", where an end that is left out is HEAD.
CommitRange parse_range(const Git& git, const std::string& text);

/// The tip and its first parents within the range; of too many, the latest.
std::vector<LoggedCommit> first_parents(const Git& git, const CommitRange& range,
                                        std::optional<std::size_t> most = {});

/// From `from` to `to`, each a parent of the next, by first parents wherever they lead there. Empty
/// unless `from` is an ancestor of `to`.
std::vector<LoggedCommit> path_between(const Git& git, const std::string& from,
                                       const std::string& to);

/// What a commit's id follows in a link to it, given a remote's URL; empty for a local path.
std::string commit_url_of(std::string_view remote_url);

// Which two states of a repository a check compares.

struct Revision {
  std::optional<std::string> commit;  ///< Absent before the first commit, and for no base.
  std::string description;
  bool is_working_tree = false;  ///< Then `commit` is the one checked out.
  /// A shell word that names it on the author's machine; empty where the default is right.
  std::string argument;

  bool exists() const { return commit || is_working_tree; }
};

struct Revisions {
  Revision base;
  Revision head;
  /// Whether the base is where this whole change began, not merely the commit before the head.
  bool base_is_fork_point = false;
};

struct RevisionRequest {
  std::optional<std::string> base;
  std::optional<std::string> head;
  bool against_itself = false;
};

struct DefaultBranch {
  std::string name;
  bool is_local = false;
  Strings remote_refs;
};

/// The commit that a revision names. Throws Error, naming the option, if there is none.
std::string commit_of_option(const Commits& commits, const std::string& option,
                             const std::string& revision);

/// By origin/HEAD, or else by the usual names.
std::optional<DefaultBranch> find_default_branch(const Git& git);

/// The copies of a branch may lag behind one another; the latest fork point blames the least.
std::optional<std::string> latest_merge_base(const Commits& commits, const std::string& head,
                                             const Strings& refs);

/// The head is the working tree unless one is asked for. The base is the merge base with the
/// default branch, or the first parent if that is the head itself and `has_changes` is false.
/// Throws Error for a base that exists but cannot be found, as in a shallow clone.
Revisions choose_revisions(const fs::path& root, const RevisionRequest& request, bool has_changes);

}  // namespace flopgate
