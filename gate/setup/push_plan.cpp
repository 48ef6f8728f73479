#include <set>

#include "config/config.hpp"
#include "setup/hook.hpp"
#include "text/glob.hpp"
#include "workspace/commits.hpp"

namespace flopgate {
namespace {

constexpr std::size_t kMostPushedRefs = 10'000;

std::string unless_zeros(const std::string& id) {
  return id.find_first_not_of('0') == std::string::npos ? "" : id;
}

struct PushBase {
  std::string commit;
  std::string reason;
  bool leaves_nothing = false;  ///< The head is on the default branch already.
};

// A branch that others fork from, or with no `branch` any other revision.
struct Trunk {
  std::string name;
  std::string branch;
  std::string revision;
};

// A remote's copies come before a local branch, whose unpushed commits are part of the change.
std::vector<Trunk> trunks_named(const Git& git, const std::string& glob) {
  for (const std::string prefix : {"refs/remotes/", "refs/heads/"}) {
    std::vector<Trunk> trunks;
    for (const std::string& ref :
         split(git.output({"for-each-ref", "--format=%(refname)", prefix}), '\n')) {
      const std::string name = ref.substr(prefix.size());
      const std::string branch = prefix == "refs/heads/" ? name : name.substr(name.find('/') + 1);
      if (glob_matches(glob, name) || glob_matches(glob, branch))
        trunks.push_back({branch, "refs/heads/" + branch, ref});
    }
    if (!trunks.empty()) return trunks;
  }
  if (Commits(git.folder).resolve(glob)) return {{glob, "", glob}};
  return {};
}

class PushPlanner {
 public:
  PushPlanner(const fs::path& root, const Strings& bases)
      : git_{root}, commits_(root), default_(find_default_branch(git_)) {
    for (const std::string& base : bases) append(trunks_, trunks_named(git_, base));
  }

  PushPlan plan(const std::vector<PushedRef>& refs) {
    std::vector<PushedRef> tags;
    Strings branch_tips;
    for (const PushedRef& ref : refs) {
      if (ref.after.empty() || ref.name.starts_with("refs/notes/")) continue;
      const std::optional<std::string> head = commits_.resolve(ref.after);
      if (ref.name.starts_with("refs/tags/")) {
        if (head) tags.push_back({ref.name, *head});
      } else if (head) {
        branch_tips.push_back(*head);
        add({ref.name, *head, ref.before});
      } else if (ref.name.starts_with("refs/heads/")) {
        throw Error("{} is pushed from {}, which is no commit here", ref.name, ref.after);
      }
    }
    const std::set<std::string> unseen = tips_of_their_own(tags, branch_tips);
    for (const PushedRef& tag : tags) {
      if (unseen.contains(tag.after)) add(tag);
    }
    return plan_;
  }

 private:
  // The tagged commits that no remote branch, pushed branch or other pushed tag holds.
  std::set<std::string> tips_of_their_own(const std::vector<PushedRef>& tags,
                                          const Strings& branch_tips) const {
    if (tags.empty()) return {};
    Strings arguments = {"rev-list", "--parents"};
    for (const PushedRef& tag : tags) arguments.push_back(tag.after);
    arguments.insert(arguments.end(), {"--not", "--remotes"});
    arguments.insert(arguments.end(), branch_tips.begin(), branch_tips.end());
    std::set<std::string> tips;
    Strings parents;
    for (const std::string& line : split(git_.output(arguments), '\n')) {
      const Strings ids = split(line, ' ');
      tips.insert(ids.front());
      parents.insert(parents.end(), ids.begin() + 1, ids.end());
    }
    for (const std::string& parent : parents) tips.erase(parent);
    return tips;
  }

  std::optional<PushBase> against_the_remote(const PushedRef& ref) const {
    const auto before = ref.before.empty() ? std::nullopt : commits_.resolve(ref.before);
    const auto common = before ? commits_.merge_base(ref.after, *before) : std::nullopt;
    if (!common) return std::nullopt;
    // A branch that is wound back loses commits, and what they mended.
    if (*common == ref.after) return PushBase{*before, "what the remote had"};
    return PushBase{*common,
                    common == before ? "what the remote had" : "where it leaves the remote's"};
  }

  std::optional<PushBase> against_the_fork_point(const std::string& head) const {
    if (!default_) return std::nullopt;
    // What only the local default branch has is pushed along, and so is part of the change.
    const bool is_pushed = !default_->remote_refs.empty();
    const auto fork_point = latest_merge_base(
        commits_, head,
        is_pushed ? default_->remote_refs : Strings{"refs/heads/" + default_->name});
    if (!fork_point || (fork_point == head && !is_pushed)) return std::nullopt;
    return PushBase{*fork_point, "where it forks from " + default_->name, fork_point == head};
  }

  // The latest fork point blames the least.
  std::optional<PushBase> against_the_nearest_trunk(const PushedRef& ref) const {
    std::optional<PushBase> nearest = against_the_fork_point(ref.after);
    for (const Trunk& trunk : trunks_) {
      // A branch that is pushed for the first time does not fork from itself.
      if (trunk.branch == ref.name) continue;
      const auto fork_point = latest_merge_base(commits_, ref.after, {trunk.revision});
      if (!fork_point || (fork_point == ref.after && !trunk.revision.starts_with("refs/remotes/")))
        continue;
      if (!nearest || commits_.merge_base(*fork_point, nearest->commit) != fork_point) {
        nearest = {*fork_point, "where it forks from " + trunk.name, fork_point == ref.after};
      }
    }
    return nearest;
  }

  // A fork that catches up with its upstream is not to blame for what that did.
  PushBase past_upstream(PushBase base, const std::string& head) const {
    const std::string upstream = "upstream/" + default_->name;
    const auto shared = latest_merge_base(commits_, head, {"refs/remotes/" + upstream});
    if (!shared || shared == base.commit ||
        commits_.merge_base(*shared, base.commit) != base.commit) {
      return base;
    }
    return {*shared, "where it forks from " + upstream, shared == head};
  }

  PushBase base_of(const PushedRef& ref) const {
    if (default_ && ref.name == "refs/heads/" + default_->name) {
      if (const auto base = against_the_remote(ref)) return past_upstream(*base, ref.after);
    }
    if (std::ranges::count(trunks_, ref.name, &Trunk::branch) > 0) {
      if (const auto base = against_the_remote(ref)) return *base;
    }
    if (const auto base = against_the_nearest_trunk(ref)) return *base;
    if (const auto base = against_the_remote(ref)) return *base;
    const auto parent = commits_.first_parent(ref.after);
    if (parent && commits_.resolve(*parent)) {
      return {*parent, "its parent, as no fork point is known"};
    }
    return {ref.after, "itself, as this clone has no earlier commit"};
  }

  bool has_config(const std::string& commit) const {
    return !git_.output({"ls-tree", "--name-only", commit, kConfigFile}).empty();
  }

  std::string short_id(const std::string& commit) const {
    return std::string(trim(git_.output({"rev-parse", "--short=10", commit})));
  }

  void add(const PushedRef& ref) {
    const PushBase base = base_of(ref);
    if (base.leaves_nothing) {
      plan_.skipped.push_back(ref.name + " holds nothing that a remote's " +
                              (trunks_.empty() ? default_->name : "base branch") + " lacks");
    } else if (!has_config(ref.after) && !has_config(base.commit)) {
      plan_.skipped.push_back(ref.name + " has no " + kConfigFile);
    } else if (planned_.emplace(base.commit, ref.after).second) {
      plan_.checks.push_back({ref.name, short_id(base.commit), short_id(ref.after), base.reason});
    }
  }

  Git git_;
  Commits commits_;
  std::optional<DefaultBranch> default_;
  std::vector<Trunk> trunks_;
  std::set<std::pair<std::string, std::string>> planned_;
  PushPlan plan_;
};

}  // namespace

std::vector<PushedRef> read_pushed_refs(std::istream& input) {
  std::vector<PushedRef> refs;
  for (std::string line; std::getline(input, line);) {
    // From the right: the first field is as the user typed it, and may hold spaces.
    const Strings words = split(trim(line), ' ');
    const std::size_t count = words.size();
    if (trim(line).empty()) continue;
    if (count < 4 || !is_commit_id(words[count - 3]) || !is_commit_id(words[count - 1])) {
      throw Error(
          "expected LOCAL_REF LOCAL_ID REMOTE_REF REMOTE_ID, as git gives a hook, but read: {}",
          last_lines(line, 1));
    }
    if (refs.size() == kMostPushedRefs) {
      throw Error("the hook takes up to {} refs; push fewer, or use --no-verify", kMostPushedRefs);
    }
    refs.push_back(
        {words[count - 2], unless_zeros(words[count - 3]), unless_zeros(words[count - 1])});
  }
  return refs;
}

PushedRef pre_commit_ref(const Environment& variables) {
  const auto variable = [&](const std::string& name, const std::string& otherwise) {
    const auto found = variables.find("PRE_COMMIT_" + name);
    return found == variables.end() || found->second.empty() ? otherwise : found->second;
  };
  // It gives no ids for a push that includes a root commit.
  return {variable("REMOTE_BRANCH", "HEAD"), variable("TO_REF", variable("LOCAL_BRANCH", "HEAD")),
          variable("FROM_REF", "")};
}

PushPlan plan_push(const fs::path& root, const std::vector<PushedRef>& refs, const Strings& bases) {
  return PushPlanner(root, bases).plan(refs);
}

Strings unknown_bases(const fs::path& root, const Strings& bases) {
  Strings unknown = bases;
  std::erase_if(unknown,
                [&](const std::string& base) { return !trunks_named({root}, base).empty(); });
  return unknown;
}

}  // namespace flopgate
