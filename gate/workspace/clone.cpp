#include "workspace/clone.hpp"

#include "text/glob.hpp"
#include "text/shell.hpp"

namespace flopgate {
namespace {

std::string default_branch_of(const Event& event, const Remote& origin) {
  if (!event.default_branch.empty()) return event.default_branch;
  if (const auto name = origin.default_branch()) return *name;
  return find_default_branch(origin.git()).value_or(DefaultBranch{"main"}).name;
}

// No fetch would mend it.
class WrongCheckout : public Error {
  using Error::Error;
};

// The base of a change, as a CI job's event implies it.
class BaseFinder {
 public:
  BaseFinder(const Event& event, const Remote& origin, Revisions& revisions)
      : event_(event),
        origin_(origin),
        commits_(origin.git().folder),
        revisions_(revisions),
        head_(*revisions.head.commit),
        default_branch_(default_branch_of(event, origin)) {}

  void find() {
    revisions_.base_is_fork_point = true;
    const bool is_event_commit = event_.commit.empty() || head_ == event_.commit;
    if (event_.pull_request) {
      of_pull_request(*event_.pull_request);
    } else if (event_.merge_group && is_event_commit) {
      take(event_.merge_group->base_commit, "merge queue's base");
      revisions_.base.argument = fork_expression(event_.merge_group->base_branch);
    } else if (event_.merge_group) {
      const std::string& named = event_.merge_group->base_branch;
      const std::string& branch = named.empty() ? default_branch_ : named;
      take(fork_point_of_change(branch), "merge base with " + branch);
    } else if (!is_event_commit || event_.ref != "refs/heads/" + default_branch_) {
      // Not the branch's last push, or a slowdown would pass once it was pushed over.
      take_fork_point(origin_.fetch_branch(default_branch_), "merge base with " + default_branch_);
    } else {
      of_default_branch();
    }
  }

 private:
  void of_pull_request(const Event::PullRequest& request) {
    const std::string& branch = request.base_branch;
    const Strings parents = commits_.parents(head_);
    // The author's own merge of the base branch is a commit like any other.
    if (parents.size() == 2 && head_ != request.head_commit &&
        (parents[1] == request.head_commit || head_ == event_.commit)) {
      take(parents[0], branch);
      if (branch != default_branch_) revisions_.base.argument = fork_argument(parents, branch);
      return;
    }
    const bool is_its_own = head_ == request.head_commit || head_ == event_.commit;
    if (is_its_own && !request.fork_point.empty()) {
      take(request.fork_point, "merge base with " + branch);
      revisions_.base.argument = request.fork_point;
      return;
    }
    std::string fork =
        is_its_own ? fork_point(origin_.fetch_branch(branch)) : fork_point_of_change(branch);
    if (fork == head_ && !request.base_commit.empty()) {  // It has been merged since.
      origin_.fetch_commit(request.base_commit);
      fork = fork_point(request.base_commit);
    }
    take(fork, "merge base with " + branch);
    if (branch != default_branch_) revisions_.base.argument = fork;
  }

  void of_default_branch() {
    const Event::Push push = event_.push.value_or(Event::Push());
    if (push.before.empty()) {
      take_parent_of(head_, "first parent");
    } else if (!push.forced && (!push.may_be_forced || follows(push.before))) {
      take(push.before, "before the push");
    } else if (origin_.try_fetch_commit(push.before) && origin_.merge_base(head_, push.before)) {
      take_fork_point(push.before, "last commit that the force push kept");
    } else {
      take_parent_of(push.first_pushed.empty() ? head_ : push.first_pushed,
                     "before the pushed commits");
    }
    // The branch will have moved on by the time that anyone looks.
    revisions_.base.argument = revisions_.base.commit.value_or("");
    revisions_.head.argument = head_;
  }

  bool follows(const std::string& commit) const {
    return origin_.try_fetch_commit(commit) && origin_.merge_base(head_, commit) == commit;
  }

  std::string fork_point(const std::string& tip) const {
    const auto fork = origin_.merge_base(head_, tip);
    if (!fork) throw WrongCheckout("the head has no history in common with {}", tip);
    return *fork;
  }

  // For a head that the event does not name, and that may be the target branch itself.
  std::string fork_point_of_change(const std::string& branch) const {
    std::string fork = fork_point(origin_.fetch_branch(branch));
    if (fork != head_) return fork;
    throw WrongCheckout("the head is a commit of {}, so nothing of the change would be checked; {}",
                        branch, current_forge().words().check_out_the_change);
  }

  void take(const std::string& commit, const std::string& description) {
    origin_.fetch_commit(commit);
    revisions_.base = {commit, description};
  }

  void take_fork_point(const std::string& tip, const std::string& description) {
    const std::string fork = fork_point(tip);
    if (fork == head_) return take_parent_of(head_, "first parent");
    take(fork, description);
  }

  void take_parent_of(const std::string& commit, const std::string& description) {
    origin_.fetch_commit(commit);
    revisions_.base = {.description = "none"};
    revisions_.base_is_fork_point = false;
    if (const auto parent = commits_.first_parent(commit)) take(*parent, description);
  }

  std::string fork_expression(const std::string& branch) const {
    if (branch.empty() || branch == default_branch_) return "";
    return fmt::format("\"$(git merge-base HEAD {})\"", shell_word("origin/" + branch));
  }

  // The author has the commit that the branch forks from, whatever their remotes are called.
  std::string fork_argument(const Strings& parents, const std::string& branch) const {
    try {
      origin_.fetch_commit(parents[1]);
      return origin_.merge_base(parents[0], parents[1]).value_or(fork_expression(branch));
    } catch (const Error&) {
      return fork_expression(branch);
    }
  }

  const Event& event_;
  const Remote& origin_;
  Commits commits_;
  Revisions& revisions_;
  std::string head_;
  std::string default_branch_;
};

// The error for something that `origin` would not give.
Error fetch_failure(const std::string& what, const Error& cause) {
  const Forge& forge = current_forge();
  const std::string advice =
      fmt::format("; in a private repository, run flopgate fetch with {} in an earlier step",
                  forge.words().token_variable);
  return Error("cannot fetch {}{}\n{}", what, forge.is_current() && !forge.token() ? advice : "",
               cause.what());
}

// Like choose_revisions, but it fetches what the clone lacks, and `has_changes` plays no part in
// the base. An empty event stands for a push of the head to a branch of its own.
Revisions choose_revisions_for(const Event& event, const Remote& origin, RevisionRequest request,
                               bool has_changes) {
  const fs::path& root = origin.git().folder;
  for (std::optional<std::string>* revision : {&request.head, &request.base}) {
    try {
      if (*revision) *revision = origin.fetch_revision(**revision);
    } catch (const Error& error) {
      throw fetch_failure(**revision, error);
    }
  }
  Revisions revisions =
      choose_revisions(root, {.head = request.head, .against_itself = true}, has_changes);
  if (request.against_itself) return revisions;
  if (!event.refusal.empty() && revisions.head.commit == event.commit)
    throw Error("{}", event.refusal);
  if (request.base || !revisions.head.commit) return choose_revisions(root, request, has_changes);
  try {
    BaseFinder(event, origin, revisions).find();
  } catch (const WrongCheckout&) {
    throw;
  } catch (const Error& error) {
    throw fetch_failure("the base", error);
  }
  return revisions;
}

}  // namespace

Git git_for_origin(const fs::path& root) {
  Git git{root};
  const std::optional<Event> event = current_forge().event();
  if (!event) return git;
  git.extra_environment["GIT_TERMINAL_PROMPT"] = "0";
  const std::optional<std::string> token = current_forge().token();
  return token ? with_login(git, event->server_url, current_forge().git_login(*token)) : git;
}

std::optional<Event> event_about(const fs::path& root) {
  std::optional<Event> event = current_forge().event();
  if (!event) return std::nullopt;
  const Remote origin(Git{root});
  const std::string url = origin.git().answer({"config", "remote.origin.url"}).value_or("");
  const std::string name = "*/" + glob_escape(lower_case(event->repository));
  const bool is_ours =
      event->commit.empty() || origin.has(event->commit) ||
      (event->pull_request && origin.has(event->pull_request->head_commit)) ||
      (!event->repository.empty() && any_glob_matches({name, name + ".git"}, lower_case(url)));
  return is_ours ? event : std::nullopt;
}

Clone::Clone(const fs::path& root, std::optional<Event> event,
             const std::vector<fs::path>& not_sources, const fs::path& stage)
    : event_(std::move(event)),
      origin_(event_ ? git_for_origin(root) : Git{root}),
      reader_(root, not_sources, stage,
              event_ ? std::optional(origin_.git().extra_environment) : std::nullopt),
      changes_(reader_.changes()) {}

Revisions Clone::choose(const RevisionRequest& request) const {
  return event_ ? choose_revisions_for(*event_, origin_, request, !changes_.empty())
                : choose_revisions(origin_.git().folder, request, !changes_.empty());
}

void Clone::require(const std::string& commit) const {
  if (origin_.has(commit)) return;
  if (!event_) throw Error("this clone lacks {}; run: flopgate fetch", commit);
  try {
    origin_.fetch_commit(commit);
  } catch (const Error& error) {
    throw fetch_failure(commit, error);
  }
}

Sources Clone::head_sources(const Revision& head) {
  Sources sources = sources_of(head);
  reader_.clone_submodules_except(sources.missing_submodules);
  return sources;
}

Sources Clone::sources_of(const Revision& revision) {
  return revision.is_working_tree ? reader_.working_tree() : reader_.commit(*revision.commit);
}

}  // namespace flopgate
