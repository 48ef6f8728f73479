// Which two states of a repository a check compares.
#pragma once

#include "workspace/commits.hpp"

namespace flopgate {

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
