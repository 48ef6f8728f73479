#include "text/glob.hpp"
#include "text/shell.hpp"
#include "workspace/commits.hpp"

namespace flopgate {

std::string commit_of_option(const Commits& commits, const std::string& option,
                             const std::string& revision) {
  const auto commit = commits.resolve(revision);
  if (!commit) {
    throw Error("{} {}: this repository has no such commit; fix the name, or fetch it", option,
                revision);
  }
  return *commit;
}

std::optional<DefaultBranch> find_default_branch(const Git& git) {
  const Strings refs = split(
      git.output({"for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes"}), '\n');
  const auto after = [](const std::string& prefix, const std::string& ref) {
    return glob_rewrite(prefix + "*", "*", ref).value_or("");
  };
  const Strings names = {
      after("refs/remotes/origin/",
            git.answer({"symbolic-ref", "-q", "refs/remotes/origin/HEAD"}).value_or("")),
      "main",
      "master",
      git.answer({"config", "init.defaultBranch"}).value_or(""),
      "trunk",
      "develop",
      refs.size() == 1 ? after("refs/heads/", refs[0]) : ""};
  for (const std::string& name : names) {
    DefaultBranch branch{name};
    for (const std::string& ref : refs) {
      const std::string remote = after("refs/remotes/", ref);
      if (ref == "refs/heads/" + name) branch.is_local = true;
      if (!remote.empty() && remote.substr(remote.find('/') + 1) == name) {
        branch.remote_refs.push_back(ref);
      }
    }
    if (branch.is_local || !branch.remote_refs.empty()) return branch;
  }
  return std::nullopt;
}

std::optional<std::string> latest_merge_base(const Commits& commits, const std::string& head,
                                             const Strings& refs) {
  std::optional<std::string> latest;
  for (const std::string& ref : refs) {
    const auto tip = commits.resolve(ref);
    const auto base = tip ? commits.merge_base(head, *tip) : std::nullopt;
    if (base && (!latest || commits.merge_base(*latest, *base) == latest)) latest = base;
  }
  return latest;
}

namespace {

constexpr const char* kFetchAdvice =
    "run flopgate fetch or git fetch --unshallow, or name a commit with --base";

Revision named(const Commits& commits, const std::string& option, const std::string& revision) {
  return {.commit = commit_of_option(commits, option, revision),
          .description = revision,
          .argument = shell_word(revision)};
}

void choose_base(Revisions& revisions, const Git& git, const Commits& commits, bool has_changes) {
  const std::string& head = *revisions.head.commit;
  const std::optional<std::string> parent = commits.first_parent(head);
  std::optional<std::string> fork_point;
  if (const auto branch = find_default_branch(git)) {
    const std::string local = "refs/heads/" + branch->name;
    const std::string head_name =
        revisions.head.is_working_tree ? "HEAD" : revisions.head.description;
    const bool on_branch = git.answer({"rev-parse", "--symbolic-full-name", head_name}) == local;
    // On the default branch itself, the change is what has not been pushed.
    Strings refs = branch->remote_refs;
    // In a fork, pushing to origin merges nothing.
    const std::string upstream = "refs/remotes/upstream/" + branch->name;
    if (on_branch && std::ranges::count(refs, upstream) > 0) refs = {upstream};
    if (branch->is_local && (!on_branch || refs.empty())) refs.push_back(local);
    fork_point = latest_merge_base(commits, head, refs);
    if (!fork_point) {
      throw Error("cannot find where the head forks from {}; {}", branch->name, kFetchAdvice);
    }
    revisions.base = {fork_point, "merge base with " + branch->name};
    revisions.base_is_fork_point = !on_branch || fork_point != head;
  } else if (parent) {
    throw Error(
        "cannot tell which branch is the default one; if this clone has it, run git remote "
        "set-head origin --auto; otherwise {}",
        kFetchAdvice);
  }
  if (fork_point && fork_point != head) return;

  if (has_changes) {
    revisions.base = {head, "HEAD"};
  } else if (parent) {
    if (!commits.resolve(*parent)) {
      throw Error("the base, {}, is not in this shallow clone; {}", *parent, kFetchAdvice);
    }
    revisions.base = {parent, "first parent"};
  } else {
    revisions.base = {};
  }
}

}  // namespace

Revisions choose_revisions(const fs::path& root, const RevisionRequest& request, bool has_changes) {
  const Commits commits(root);
  Revisions revisions;
  revisions.head =
      request.head ? named(commits, "--head", *request.head)
                   : Revision{commits.resolve("HEAD"), has_changes ? "working tree" : "HEAD", true};
  if (request.against_itself) {
    revisions.base = revisions.head;
  } else if (request.base) {
    revisions.base = named(commits, "--base", *request.base);
    revisions.base_is_fork_point = true;
  } else if (revisions.head.commit) {
    choose_base(revisions, {root}, commits, has_changes && !request.head);
  }
  if (!revisions.base.exists()) revisions.base.description = "none";
  return revisions;
}

}  // namespace flopgate
