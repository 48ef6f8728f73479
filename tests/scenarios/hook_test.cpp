// The pre-push hook, under real pushes to a bare repository.
#include <fmt/format.h>

#include "scenarios/support/project.hpp"

namespace {

// Its main is pushed, the branch `change` is checked out, and the hook is installed.
class PushingProject : public Project {
 public:
  PushingProject() {
    start("a;ms=10");
    shell("git init -q --bare ../remote; git remote add origin ../remote; git push -q origin main");
    flopgate({"hook", "install"}).exits(0);
  }

  void commit_cases(const std::string& lines) const {
    cases(lines);
    commit();
  }

  /// All that `git push` said, once it has ended as expected.
  std::string push(const std::string& arguments, bool passes) const {
    return shell(fmt::format("{} git push origin {} 2>&1", passes ? "" : "!", arguments));
  }

  std::string short_id(const std::string& revision) const { return id(revision).substr(0, 10); }
};

std::size_t checks_in(const std::string& said) {
  return flopgate::split(flopgate::replace_all(said, "flopgate: checking ", "\1"), '\1').size() - 1;
}

}  // namespace

TEST_CASE("the hook judges the pushed commits against the fork point, not the working tree") {
  const PushingProject project;
  project.commit();
  project.cases("a;ms=20");
  CHECK_THAT(project.push("change", true), has("PASS") && has("forks from main"));

  project.commit();
  const std::string slow = project.short_id("HEAD");
  project.commit();
  project.cases("a;ms=10");
  CHECK_THAT(project.push("change", false),
             has("FAIL") && has("stopped by refs/heads/change") && has("--no-verify") &&
                 has("--base " + project.short_id("main") + " --head " + project.short_id("HEAD")));
  CHECK(project.short_id("origin/change") == project.short_id(slow + "~1"));

  // Neither a slowdown that the remote has already, nor one on the local main, excuses the branch.
  project.shell("git push -q --no-verify origin change; git branch -f main HEAD");
  project.shell("git checkout -q .; git commit -q --allow-empty -m more");
  CHECK_THAT(project.push("change", false), has("FAIL"));
}

TEST_CASE("on the default branch the hook judges against what the remote had") {
  const PushingProject project;
  project.commit_cases("a;ms=20");
  project.commit();
  CHECK_THAT(project.push("HEAD:main", false), has("FAIL") && has("what the remote had"));

  project.shell("git push -q --no-verify origin HEAD:main");
  project.commit_cases("a;ms=15");
  CHECK_THAT(project.push("HEAD:main", true), has("PASS"));
  CHECK_THAT(project.push("+HEAD~1:main", false), has("FAIL"));
  project.shell("git commit -q --amend -m reworded");
  CHECK_THAT(project.push("+HEAD:main", true), has("PASS") && has(project.short_id("HEAD~1")));
}

TEST_CASE("the hook does not blame a fork for what its upstream did") {
  const PushingProject project;
  project.commit_cases("a;ms=20");
  project.shell("git update-ref refs/remotes/upstream/main HEAD");
  CHECK_THAT(project.push("--dry-run HEAD:main", true), has("holds nothing"));
  project.commit();
  CHECK_THAT(project.push("HEAD:main", true), has("PASS") && has("forks from upstream/main"));
}

TEST_CASE("the hook checks each of several refs once, and one failure stops the push") {
  const PushingProject project;
  project.commit_cases("a;ms=10;crash=1");
  project.shell("git branch same; git tag -a -m release v1; git checkout -q -b fine main");
  project.commit();
  const std::string said = project.push("change same v1 fine", false);
  CHECK(checks_in(said) == 2);
  CHECK_THAT(said, has("PASS") && has("stopped by refs/heads/change;"));
  CHECK(project.shell("git -C ../remote for-each-ref '--format=%(refname)'") ==
        "refs/heads/main\n");

  project.shell("git tag v2 $(git commit-tree -p v1^{} -m next v1^{tree})");
  const std::string tags = project.push("--tags", false);
  CHECK(checks_in(tags) == 1);
  CHECK_THAT(tags, has("stopped by refs/tags/v2"));
}

TEST_CASE("the hook lets through what brings no commit to check") {
  const PushingProject project;
  project.commit_cases("a;ms=20");
  project.shell(
      "git push -q --no-verify origin change; git tag old; git tag file HEAD:cases.txt;"
      "git notes add -m note; git branch pages $(git commit-tree -m site $(git mktree "
      "</dev/null))");
  const std::string said =
      project.push("old file refs/notes/commits pages main:refs/heads/new", true);
  CHECK(checks_in(said) == 0);
  CHECK_THAT(said,
             has("refs/heads/pages has no flopgate.toml") && has("refs/heads/new holds nothing"));
  CHECK_THAT(project.push(":change", true), !has("flopgate"));
  CHECK_THAT(project.push("main", true), !has("flopgate"));

  project.shell("git rm -q flopgate.toml; git commit -q -m ungated");
  CHECK_THAT(project.push("change", false), has("has no flopgate.toml") && has("stopped by"));
}

TEST_CASE("the hook checks the first push to an empty remote, by its URL") {
  const PushingProject project;
  project.shell("git remote remove origin; git init -q --bare ../empty; git checkout -q main");
  CHECK_THAT(project.shell("git push --dry-run ../empty main 2>&1"), has("PASS") && has("itself"));
  project.commit_cases("a;ms=20");
  CHECK_THAT(project.shell("! git push ../empty main 2>&1"), has("FAIL") && has("its parent"));
}

TEST_CASE("in a linked worktree the hook works, and a build's git is not aimed at the repository") {
  PushingProject project;
  project.shell("git worktree add -q -b linked '../linked tree' main");
  project.root = project.outside("linked tree");
  CHECK_THAT(project.flopgate({"hook", "install", "--filter", "a*"}).exits(0).out, has("updated"));
  project.write("flopgate.toml", flopgate::replace_all(project.read("flopgate.toml"), "[\"cp",
                                                       "['test -z \"$GIT_DIR\"', \"cp"));
  project.commit_cases("a;ms=10\nb;ms=1;crash=1");
  CHECK_THAT(project.push("linked", true), has("PASS"));
}

TEST_CASE("the hook goes where core.hooksPath says, unless all repositories share that") {
  const PushingProject project;
  project.commit_cases("a;ms=20");
  project.shell("git config core.hooksPath 'my hooks'; mkdir below");
  project.shell("cd below; '" FLOPGATE "' hook install; test -x '../my hooks/pre-push'");
  CHECK_THAT(project.push("change", false), has("FAIL"));
  CHECK_THAT(project.flopgate({"hook", "uninstall"}).exits(0).out, has("removed"));
  CHECK_THAT(project.flopgate({"hook", "uninstall"}).exits(0).out, has("no hook"));
  CHECK_THAT(project.push("change", true), !has("flopgate"));

  project.shell("git config core.hooksPath /dev/null");
  CHECK_THAT(project.flopgate({"hook", "install"}).exits(2).err, has("hooks are off"));
  project.shell(
      "git config --unset core.hooksPath; git config --global core.hooksPath $PWD/../all");
  CHECK_THAT(project.flopgate({"hook", "install"}).exits(2).err, has("all your repositories"));
  CHECK_FALSE(fs::exists(project.outside("all")));
}

TEST_CASE("another hook, an edited one and a link are left alone, and the advice given works") {
  PushingProject project;
  const std::string hook = ".git/hooks/pre-push";
  for (const std::string& text : {project.read(hook) + "echo mine\n", std::string("#!/bin/sh\n")}) {
    project.write(hook, text);
    project.flopgate({"hook", "install"}).exits(2);
    project.flopgate({"hook", "uninstall"}).exits(2);
    CHECK(project.read(hook) == text);
  }

  const Strings advice = flopgate::split(project.flopgate({"hook", "install"}).err, '\n');
  project.write(hook, "#!/bin/sh\n" + advice.at(1) + "\n" + advice.at(2) + "\necho mine too\n");
  project.environment["PATH"] += ":" + fs::path(FLOPGATE).parent_path().string();
  CHECK_THAT(project.push("main", true), has("mine too"));
  project.commit_cases("a;ms=20");
  CHECK_THAT(project.push("change", false), has("FAIL"));

  project.shell("ln -sf nowhere " + hook);
  project.flopgate({"hook", "install"}).exits(2);
  CHECK(fs::read_symlink(project.root / hook) == "nowhere");
}

TEST_CASE("under pre-commit the hook takes the ref from the environment") {
  PushingProject project;
  project.commit_cases("a;ms=20");
  project.shell("git checkout -q main");
  project.environment.insert({{"PRE_COMMIT", "1"},
                              {"PRE_COMMIT_REMOTE_BRANCH", "refs/heads/main"},
                              {"PRE_COMMIT_FROM_REF", project.short_id("main")},
                              {"PRE_COMMIT_TO_REF", project.short_id("change")}});
  CHECK_THAT(project.flopgate({"hook", "run"}).exits(1).err, has("what the remote had"));
}

TEST_CASE("the real pre-commit runs the shipped hook") {
  PushingProject project;
  const std::string version = project.shell("pre-commit --version 2>/dev/null || true");
  if (!version.starts_with("pre-commit ") || version.starts_with("pre-commit 2.") ||
      version.starts_with("pre-commit 3.0.") || version.starts_with("pre-commit 3.1.")) {
    WARN("TEST SKIPPED: pre-commit 3.2 or later is not installed");
    return;
  }
  project.environment["PATH"].insert(0, fs::path(FLOPGATE).parent_path().string() + ":");
  project.flopgate({"hook", "uninstall"}).exits(0);
  project.shell("git init -q ../hooks; cp '" SOURCE_TREE
                "/.pre-commit-hooks.yaml' ../hooks;"
                "cd ../hooks; git add .; git commit -q -m hooks; git tag v1.0");
  project.write(".pre-commit-config.yaml",
                fmt::format("repos:\n- repo: {}\n  rev: v1.0\n  hooks:\n  - id: flopgate\n",
                            project.outside("hooks").string()));
  project.commit();
  project.shell("pre-commit install --hook-type pre-push");
  CHECK_THAT(project.flopgate({"hook", "install"}).exits(2).err, has("belongs to pre-commit"));
  CHECK_THAT(project.push("change", true), has("PASS"));
  project.commit_cases("a;ms=20");
  CHECK_THAT(project.push("change", false), has("FAIL"));
}

TEST_CASE("with a base, a fix for a release is not charged with what the release holds") {
  const PushingProject project;
  project.commit_cases("a;ms=20");
  project.push("--no-verify HEAD:refs/heads/release/1", true);
  project.commit();
  project.push("change", false);
  CHECK_THAT(project.flopgate({"hook", "install", "--base", "relase/*"}).exits(2).err,
             has("names no branch"));
  project.flopgate({"hook", "install", "--base", "release/*"}).exits(0);
  CHECK_THAT(project.push("change", true), has("forks from release/1"));
  project.commit_cases("a;ms=30");
  CHECK_THAT(project.push("HEAD:release/1", false), has("what the remote had") && has("+50.0%"));
}
