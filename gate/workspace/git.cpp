#include "workspace/git.hpp"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <cstdlib>
#include <cstring>

#include "text/glob.hpp"
#include "workspace/commits.hpp"

namespace flopgate {
namespace {

// Only fetching the blobs that a partial clone lacks can take long.
constexpr double kGitTimeLimit = 1800;

Finished run_git(const Git& git, const Strings& arguments, std::string input = "") {
  Command command{.arguments = {"git", "-c", "core.hooksPath=/dev/null", "-c",
                                "core.fsmonitor=", "--no-optional-locks"},
                  .folder = git.folder,
                  .environment = environment_without_git(),
                  .time_limit = kGitTimeLimit,
                  .input = std::move(input)};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  for (const auto& [name, value] : git.extra_environment) command.environment[name] = value;
  Finished finished = run(command);
  // A failure is often taken for an answer, such as "there is no such commit".
  if (const auto fault = finished.ok() ? std::nullopt : machine_fault_in(finished, finished.err)) {
    throw MachineFault("git {} {}: {}", join(arguments, " "), finished.failure, *fault);
  }
  return finished;
}

std::string without_line_feed(std::string text) {
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

// Most branches are shorter, and each further round trip goes four times as deep.
constexpr std::size_t kFirstDepth = 32;
constexpr std::size_t kDepthFactor = 4;

std::string base64(std::string_view bytes) {
  namespace it = boost::archive::iterators;
  using Digits = it::base64_from_binary<it::transform_width<const char*, 6, 8>>;
  const std::string text(Digits(bytes.data()), Digits(bytes.data() + bytes.size()));
  return text + std::string((4 - text.size() % 4) % 4, '=');
}

template <typename Attempt>
bool succeeds(const Attempt& attempt) {
  try {
    attempt();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::string Git::output(const Strings& arguments, std::string input) const {
  Finished finished = run_git(*this, arguments, std::move(input));
  if (!finished.ok()) {
    throw Error("git {} {} in {}\n{}", join(arguments, " "), finished.failure, folder.string(),
                last_lines(finished.err, 10));
  }
  return std::move(finished.out);
}

std::optional<std::string> Git::answer(const Strings& arguments) const {
  const Finished finished = run_git(*this, arguments);
  if (!finished.ok()) return std::nullopt;
  return without_line_feed(finished.out);
}

std::optional<std::string> Git::resolve(const std::string& revision) const {
  // rev-parse has --end-of-options only since git 2.30.
  if (revision.starts_with('-')) return std::nullopt;
  return answer({"rev-parse", "--verify", revision});
}

void Git::fetch(const Strings& arguments) const {
  // Ubuntu 20.04's git 2.25 must write FETCH_HEAD, and its default protocol fetches only refs'
  // tips.
  static const bool is_recent = strverscmp(output({"version"}).c_str(), "git version 2.29") > 0;
  Strings all = {"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc"};
  all.emplace_back(is_recent ? "--no-write-fetch-head" : "--append");
  if (!is_recent) all.insert(all.begin(), {"-c", "protocol.version=2"});
  append(all, arguments);
  output(all);
}

fs::path Git::path(const std::string& question) const {
  return fs::weakly_canonical(folder / without_line_feed(output({"rev-parse", question})));
}

fs::path find_repository(const fs::path& folder) {
  const Finished finished = run_git({folder}, {"rev-parse", "--show-toplevel"});
  if (!finished.ok()) {
    throw Error("this command needs a git working tree, and git finds none at {}\n{}",
                folder.string(), last_lines(finished.err, 10));
  }
  return without_line_feed(finished.out);
}

Environment environment_without_git() {
  Environment environment = current_environment();
  for (const char* name :
       {"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
        "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_IMPLICIT_WORK_TREE",
        "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_CONFIG", "GIT_INTERNAL_SUPER_PREFIX"}) {
    environment.erase(name);
  }
  return environment;
}

Git with_login(Git git, const std::string& server_url, const std::string& login) {
  if (server_url.empty()) return git;
  // As `git -c` passes settings on. Before 2.31, git ignores GIT_CONFIG_COUNT.
  std::string settings = environment_value("GIT_CONFIG_PARAMETERS").value_or("");
  const auto configure = [&](const std::string& key, const std::string& value) {
    if (!settings.empty()) settings += ' ';
    settings += "'" + replace_all(key + "=" + value, "'", "'\\''") + "'";
  };
  const std::string header = "http." + server_url + "/.extraheader";
  configure(header, "");  // Drops those before it: a server may refuse a request with two.
  configure(header, "AUTHORIZATION: basic " + base64(login));
  // For submodules that are named by their SSH address.
  std::string host = replace_all(replace_all(server_url, "https://", ""), "http://", "");
  host = host.substr(0, host.find_first_of(":/"));
  configure("url." + server_url + "/.insteadOf", "git@" + host + ":");
  git.extra_environment["GIT_CONFIG_PARAMETERS"] = settings;
  return git;
}

Remote::Remote(Git git) : git_(std::move(git)) {
  git_.extra_environment["GIT_TERMINAL_PROMPT"] = "0";
}

bool Remote::has(const std::string& commit) const {
  // Any other way of asking makes a partial clone fetch it, with all its history.
  return is_commit_id(commit) &&
         git_.answer({"rev-list", "--missing=allow-any", "--no-walk", commit, "--"}) == commit;
}

void Remote::fetch_commit(const std::string& commit) const {
  if (!has(commit)) fetch({commit}, 1);
}

bool Remote::try_fetch_commit(const std::string& commit) const {
  return succeeds([&] { fetch_commit(commit); });
}

std::string Remote::fetch_branch(const std::string& name) const {
  const std::string copy = "refs/remotes/origin/" + name;
  const auto tip = [&](const std::string& ref) {
    return git_.answer({"show-ref", "--verify", "--hash", ref});
  };
  try {
    fetch_ref("refs/heads/" + name, copy);
  } catch (const Error&) {
    // An earlier step may have had the credentials that this one lacks.
    if (!tip(copy) && !tip("refs/heads/" + name)) throw;
  }
  return tip(tip(copy) ? copy : "refs/heads/" + name).value();
}

std::string Remote::fetch_revision(const std::string& revision) const {
  const auto commit_of = [&](const std::string& name) { return git_.resolve(name + "^{commit}"); };
  if (is_commit_id(revision)) {
    fetch_commit(revision);
    return revision;
  }
  if (commit_of(revision)) return revision;
  std::string start = revision.substr(0, revision.find_first_of("~^"));
  const std::string steps = revision.substr(start.size());
  if (const auto branch = glob_rewrite("origin/*", "*", start)) {
    fetch_branch(*branch);
  } else if (!commit_of(start)) {
    start = fetch_tag_or_branch(start);
  }
  if (const auto tip = commit_of(start); tip && !steps.empty()) {
    const std::size_t generations =
        std::strtoul(steps.c_str() + steps.find_last_of("~^") + 1, nullptr, 10);
    deepen({*tip}, std::max(generations + 1, kFirstDepth));
  }
  return start + steps;
}

// A tag comes first, as in git. A name that is neither is left for its reader to refuse.
std::string Remote::fetch_tag_or_branch(const std::string& name) const {
  if (!git_.answer({"check-ref-format", "refs/tags/" + name})) return name;
  if (succeeds([&] { fetch_ref("refs/tags/" + name, "refs/tags/" + name); })) return name;
  return succeeds([&] { fetch_branch(name); }) ? "origin/" + name : name;
}

void Remote::fetch_ref(const std::string& ref, const std::string& copy) const {
  fetch({"+" + ref + ":" + copy}, std::max<std::size_t>(count({"--all"}), 1));
}

void Remote::deepen(const Strings& commits, std::size_t depth) const {
  // A smaller depth would cut off what is there.
  if (is_shallow()) fetch(commits, std::max(depth, count(commits)));
}

std::optional<std::string> Remote::merge_base(const std::string& a, const std::string& b) const {
  // While the clone cuts off a commit that only one of them has, a later base may lie behind it.
  Strings previous;
  for (std::size_t depth = kFirstDepth; is_shallow(); depth *= kDepthFactor) {
    const Strings ends = cut_ends(fmt::format("{}...{}", a, b));
    if (ends.empty() || ends == previous) break;  // Origin may be shallow too.
    fetch(ends, count({a, b}) + depth);
    previous = ends;
  }
  return git_.answer({"merge-base", a, b});
}

std::optional<std::string> Remote::default_branch() const {
  const std::string refs = git_.answer({"ls-remote", "--symref", "origin", "HEAD"}).value_or("");
  return glob_rewrite("ref: refs/heads/*\tHEAD", "*", refs.substr(0, refs.find('\n')));
}

bool Remote::is_shallow() const {
  return git_.answer({"rev-parse", "--is-shallow-repository"}) == "true";
}

Strings Remote::cut_ends(const std::string& range) const {
  Strings ends = split(git_.output({"rev-list", "--max-parents=0", range}), '\n');
  const Commits commits(git_.folder);
  std::erase_if(ends, [&](const std::string& end) { return commits.parents(end).empty(); });
  return ends;
}

std::size_t Remote::count(const Strings& revisions) const {
  Strings arguments = {"rev-list", "--count"};
  arguments.insert(arguments.end(), revisions.begin(), revisions.end());
  return std::stoul(git_.output(arguments));
}

void Remote::fetch(const Strings& wanted, std::size_t depth) const {
  Strings arguments;
  if (is_shallow()) arguments.push_back(fmt::format("--depth={}", depth));
  arguments.emplace_back("origin");
  arguments.insert(arguments.end(), wanted.begin(), wanted.end());
  git_.fetch(arguments);
}

}  // namespace flopgate
