#include "workspace/commits.hpp"

#include <git2.h>

namespace flopgate {
namespace {

using GitObject = std::unique_ptr<git_object, decltype(&git_object_free)>;

GitObject find_commit(git_repository* repository, const std::string& revision) {
  git_object* named = nullptr;
  git_object* commit = nullptr;
  if (git_revparse_single(&named, repository, revision.c_str()) == 0) {
    git_object_peel(&commit, named, GIT_OBJECT_COMMIT);
    git_object_free(named);
  }
  return {commit, git_object_free};
}

GitObject get_commit(git_repository* repository, const std::string& id) {
  GitObject commit = find_commit(repository, id);
  if (!commit) throw Error("cannot read commit {}", id);
  return commit;
}

struct CommitWithParents {
  LoggedCommit commit;
  Strings parents;
};

// The latest first.
std::vector<CommitWithParents> log_of(const Git& git, Strings arguments) {
  arguments.insert(arguments.begin(),
                   {"rev-list", "--parents", "--encoding=UTF-8", "--format=%ct:%s"});
  arguments.emplace_back("--");
  // For each, "commit ID PARENT..." and then our line.
  const Strings lines = split(git.output(arguments), '\n');
  std::vector<CommitWithParents> commits;
  for (std::size_t i = 0; i + 1 < lines.size(); i += 2) {
    const Strings ids = split(lines[i], ' ');
    const std::string& line = lines[i + 1];
    commits.push_back({{ids.at(1), printable(line.substr(line.find(':') + 1)),
                        std::strtoll(line.c_str(), nullptr, 10)},
                       {ids.begin() + 2, ids.end()}});
  }
  return commits;
}

}  // namespace

Commits::Commits(const fs::path& root) : git_{root} {
  if (git_.answer({"rev-parse", "--is-shallow-repository"}) != "false") return;
  [[maybe_unused]] static const int started = git_libgit2_init();
  git_repository* opened = nullptr;
  if (git_repository_open(&opened, root.c_str()) == 0) library_.reset(opened, git_repository_free);
}

std::optional<std::string> Commits::resolve(const std::string& revision) const {
  if (!library_) return git_.resolve(revision + "^{commit}");
  const GitObject commit = find_commit(library_.get(), revision);
  if (!commit) return std::nullopt;
  return git_oid_tostr_s(git_object_id(commit.get()));
}

std::optional<std::string> Commits::merge_base(const std::string& a, const std::string& b) const {
  if (!library_) return git_.answer({"merge-base", a, b});
  const auto id = [&](const std::string& name) {
    return *git_object_id(get_commit(library_.get(), name).get());
  };
  const git_oid first = id(a);
  const git_oid second = id(b);
  git_oid base;
  if (git_merge_base(&base, library_.get(), &first, &second) != 0) return std::nullopt;
  return git_oid_tostr_s(&base);
}

Strings Commits::parents(const std::string& commit) const {
  constexpr std::string_view kParent = "parent ";
  const std::string header = library_ ? git_commit_raw_header(reinterpret_cast<git_commit*>(
                                            get_commit(library_.get(), commit).get()))
                                      : git_.output({"cat-file", "commit", commit});
  const Strings lines = split(header, '\n');
  Strings ids;
  for (std::size_t i = 1; i < lines.size() && lines[i].starts_with(kParent); ++i) {
    ids.push_back(lines[i].substr(kParent.size()));
  }
  return ids;
}

std::optional<std::string> Commits::first_parent(const std::string& commit) const {
  const Strings ids = parents(commit);
  if (ids.empty()) return std::nullopt;
  return ids.front();
}

std::string require_commit(const Git& git, const std::string& revision) {
  // In two steps, as a suffix would become part of the text that :/TEXT looks for.
  const auto named = git.resolve(revision);
  const auto id = named ? git.answer({"rev-parse", "--verify", *named + "^{commit}"}) : named;
  if (!id || id->starts_with('^')) {
    throw Error("this repository has no commit '{}'; fix the name, or fetch it", revision);
  }
  return *id;
}

CommitRange parse_range(const Git& git, const std::string& text) {
  if (contains(text, "...")) throw Error("'{}' is no line of commits; write A..B", text);
  const auto end = [&](std::string_view name) {
    return require_commit(git, trim(name).empty() ? "HEAD" : std::string(trim(name)));
  };
  const std::size_t dots = text.find("..");
  if (dots == std::string::npos) return {.tip = end(text)};
  return {end(text.substr(0, dots)), end(text.substr(dots + 2))};
}

std::vector<LoggedCommit> first_parents(const Git& git, const CommitRange& range,
                                        std::optional<std::size_t> most) {
  Strings arguments = {"--first-parent", range.tip};
  if (range.after) arguments.push_back("^" + *range.after);
  if (most) arguments.push_back(fmt::format("--max-count={}", *most));
  std::vector<LoggedCommit> line;
  for (CommitWithParents& logged : log_of(git, arguments)) line.push_back(std::move(logged.commit));
  std::ranges::reverse(line);
  return line;
}

std::vector<LoggedCommit> path_between(const Git& git, const std::string& from,
                                       const std::string& to) {
  std::map<std::string, CommitWithParents> between;
  for (const CommitWithParents& logged : log_of(git, {"--ancestry-path", to, "^" + from})) {
    between[logged.commit.id] = logged;
  }
  if (!between.contains(to)) return {};
  between[from] = log_of(git, {"--max-count=1", from}).at(0);
  std::vector<LoggedCommit> path = {between.at(to).commit};
  while (path.back().id != from) {
    const Strings& parents = between.at(path.back().id).parents;
    const auto next = std::ranges::find_if(parents, [&](auto& id) { return between.contains(id); });
    path.push_back(between.at(*next).commit);
  }
  std::ranges::reverse(path);
  return path;
}

std::string commit_url_of(std::string_view remote_url) {
  std::string url(trim(remote_url));
  const std::size_t scheme_end = url.find("://");
  const bool has_scheme = scheme_end != std::string::npos;
  const std::string scheme = has_scheme ? lower_case(url.substr(0, scheme_end)) : "ssh";
  if (has_scheme) url.erase(0, scheme_end + 3);
  const std::size_t host_end = url.find(has_scheme ? '/' : ':');
  if (host_end == std::string::npos) return "";
  std::string host = url.substr(0, host_end);
  std::string path = url.substr(host_end + 1);
  host.erase(0, host.rfind('@') + 1);  // a user's name, or a token
  if (host.empty() || contains(host, "/") || scheme == "file") return "";
  if (!scheme.starts_with("http")) host = host.substr(0, host.find(':'));
  path = path.substr(0, path.find_first_of("?#"));
  while (path.ends_with('/')) path.pop_back();
  if (path.ends_with(".git")) path.resize(path.size() - 4);
  return printable(
      fmt::format("{}://{}/{}/commit/", scheme == "http" ? scheme : "https", host, path));
}

}  // namespace flopgate
