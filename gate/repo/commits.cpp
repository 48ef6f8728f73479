#include "repo/commits.hpp"

#include <git2.h>

#include "repo/git.hpp"

namespace flopgate {
namespace {

class LibraryCommits : public Commits {
 public:
  explicit LibraryCommits(const fs::path& root) {
    git_libgit2_init();
    git_repository_open(&repository_, root.c_str());
  }
  ~LibraryCommits() override {
    git_repository_free(repository_);
    git_libgit2_shutdown();
  }
  LibraryCommits(const LibraryCommits&) = delete;
  LibraryCommits& operator=(const LibraryCommits&) = delete;

  bool is_open() const { return repository_ != nullptr; }

  std::optional<std::string> resolve(const std::string& revision) const override {
    const Object commit = find(revision);
    if (!commit) return std::nullopt;
    return git_oid_tostr_s(git_object_id(commit.get()));
  }

  std::optional<std::string> merge_base(const std::string& a, const std::string& b) const override {
    git_oid base;
    if (git_merge_base(&base, repository_, git_object_id(get(a).get()),
                       git_object_id(get(b).get())) != 0) {
      return std::nullopt;
    }
    return git_oid_tostr_s(&base);
  }

 private:
  using Object = std::unique_ptr<git_object, decltype(&git_object_free)>;

  std::string raw_header(const std::string& commit) const override {
    return git_commit_raw_header(reinterpret_cast<git_commit*>(get(commit).get()));
  }

  Object find(const std::string& revision) const {
    git_object* named = nullptr;
    git_object* commit = nullptr;
    if (git_revparse_single(&named, repository_, revision.c_str()) == 0) {
      git_object_peel(&commit, named, GIT_OBJECT_COMMIT);
      git_object_free(named);
    }
    return {commit, git_object_free};
  }

  Object get(const std::string& id) const {
    Object commit = find(id);
    if (!commit) throw Error("cannot read commit {}", id);
    return commit;
  }

  git_repository* repository_ = nullptr;
};

class ProgramCommits : public Commits {
 public:
  explicit ProgramCommits(Git git) : git_(std::move(git)) {}

  std::optional<std::string> resolve(const std::string& revision) const override {
    return git_.answer({"rev-parse", "--verify", "--end-of-options", revision + "^{commit}"});
  }

  std::optional<std::string> merge_base(const std::string& a, const std::string& b) const override {
    return git_.answer({"merge-base", a, b});
  }

 private:
  std::string raw_header(const std::string& commit) const override {
    return git_.output({"cat-file", "commit", commit});
  }

  Git git_;
};

}  // namespace

std::unique_ptr<Commits> Commits::open(const fs::path& root) {
  const Git git{root};
  if (git.answer({"rev-parse", "--is-shallow-repository"}) == "false") {
    auto commits = std::make_unique<LibraryCommits>(root);
    if (commits->is_open()) return commits;
  }
  return std::make_unique<ProgramCommits>(git);
}

Strings Commits::parents(const std::string& commit) const {
  constexpr std::string_view kParent = "parent ";
  const Strings lines = split(raw_header(commit), '\n');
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

}  // namespace flopgate
