// Which base is chosen, and what a checkout holds.
#include "scenarios/support/project.hpp"

namespace {

double base_milliseconds(const Answer& answer) {
  return answer.find("op")["base"].asDouble() / 1e6;
}

// One commit on main for each of these times.
void commit_times(const Project& project, const Strings& times) {
  project.configure("[time]\ntolerance = '1000%'");
  for (const std::string& time : times) {
    project.cases("op;ms=" + time);
    project.commit();
  }
}

}  // namespace

TEST_CASE("on the default branch the base is the first parent, or HEAD if the tree has changes") {
  const Project project;
  project.shell(GENERATE("true", "git checkout -q -b master", "git checkout -q -b only"));
  commit_times(project, {"1", "2", "3"});
  CHECK(base_milliseconds(project.check().exits(0)) == Approx(2));
  CHECK(base_milliseconds(project.check({"--head", "HEAD~1"}).exits(0)) == Approx(1));
  project.write("untracked", "");
  const Answer narrow = project.check().exits(0);
  CHECK(base_milliseconds(narrow) == Approx(3));
  CHECK_THAT(narrow.out, has("only by untracked files, such as untracked"));
}

TEST_CASE("a report or a cache in the working tree does not hide the last commit") {
  Project project;
  project.environment["XDG_CACHE_HOME"] = project.root / "cache";
  commit_times(project, {"1", "20"});
  for (int run = 0; run < 2; ++run) project.flopgate({"check", "--json", "report.json"}).exits(1);
  CHECK(project.shell("rm report.json; '" FLOPGATE "' check > log 2>&1 || echo $?") == "1\n");
}

TEST_CASE("in a clone the base is the latest fork point, and unpushed commits all count") {
  Project project;
  commit_times(project, {"1"});
  project.shell("git clone -q . ../clone");
  project.root = project.outside("clone");
  commit_times(project, {"2", "3"});
  CHECK(base_milliseconds(project.check().exits(0)) == Approx(1));
  project.shell("git checkout -q -b change");
  commit_times(project, {"4", "5"});
  CHECK(base_milliseconds(project.check().exits(0)) == Approx(3));
}

TEST_CASE("a shallow clone without its base exits 2 and with it works") {
  Project project;
  commit_times(project, {"1", "2", "3"});
  project.shell("git clone -q --depth 1 \"file://$PWD\" ../clone");
  project.root = project.outside("clone");
  CHECK_THAT(project.check().exits(2).err, has("shallow") && has("git fetch"));
  project.shell("git fetch -q --depth 2");
  CHECK(base_milliseconds(project.check().exits(0)) == Approx(2));
}

TEST_CASE("repositories that libgit2 cannot open work too") {
  Project project;
  SECTION("SHA-256") {
    project.shell("rm -rf .git; git init -q --object-format=sha256");
    commit_times(project, {"1", "2"});
  }
  SECTION("sparse and partial") {
    commit_times(project, {"1", "2"});
    project.shell(
        "git config uploadpack.allowFilter true;"
        "git clone -q --filter=blob:none --no-checkout \"file://$PWD\" ../clone; cd ../clone;"
        "git sparse-checkout set --no-cone /flopgate.toml; git checkout -q; test ! -e cases.txt");
    project.root = project.outside("clone");
  }
  CHECK(project.check().exits(0).find("op")["ratio"].asDouble() == Approx(2));
}

TEST_CASE("the working tree has untracked files but not ignored or deleted ones") {
  const Project project;
  project.write(".gitignore", "ignored\n");
  project.write(".gitattributes", "kept export-ignore\n");
  project.shell("touch kept deleted; mkdir folder; touch folder/file");
  project.start("op;ms=1");
  project.shell("git tag -a v1 -m v1; touch ignored untracked; rm deleted; ln -s kept link");
  project.shell("mv folder ../elsewhere; ln -s \"$PWD/../elsewhere\" folder");
  project.write(
      "flopgate.toml",
      flopgate::replace_all(kCopyBench, "\"]", "\", '(ls -F; git describe) > {repo}/../seen']") +
          kMainSuite);
  project.check().exits(0);
  CHECK(project.read("../seen") ==
        "cases.txt\nflopgate.toml\nfolder@\nkept\nlink@\nuntracked\nv1\n");
  CHECK(fs::exists(project.outside("elsewhere/file")));
}

TEST_CASE("it works from a subfolder, in a linked worktree, and with a hook's variables") {
  Project project("a path, with spaces and àccents");
  project.start("op;ms=1");
  project.shell("git worktree add -q -b linked ../linked; mkdir ../linked/below");
  project.write(".git/hooks/post-checkout", "#!/bin/sh\ntouch \"$0.ran\"\n");
  project.shell("chmod +x .git/hooks/post-checkout");
  const fs::path git_dir = project.root / ".git";
  project.root = project.outside("linked");
  project.cases("op;ms=2");
  project.root /= "below";
  project.environment["GIT_DIR"] = git_dir / "worktrees/linked";
  CHECK(project.check().exits(1).status_of("op") == "worse");
  CHECK(!fs::exists(git_dir / "hooks/post-checkout.ran"));
}

TEST_CASE("submodules are at each side's own commit") {
  Project project;
  project.shell(
      "git init -q ../inner; cd ../inner; echo 'op;ms=1' > cases.txt; git add -A; git commit -qm a;"
      "git init -q ../library; cd ../library; git submodule -q add ../inner; git commit -qm a;"
      "cd ../project; git submodule -q add --name other ../library third/library;"
      "git submodule -q update --init --recursive");
  project.start("", "args = ['third/library/inner/cases.txt']");
  project.write("third/library/inner/cases.txt", "op;ms=2\n");
  CHECK(project.check().exits(1).status_of("op") == "worse");

  project.shell("cd third/library/inner; git commit -qam b; cd ..; git commit -qam b");
  project.commit();
  CHECK(project.check({"--head", "HEAD"}).exits(1).status_of("op") == "worse");

  SECTION("in a linked worktree, where they are not checked out") {
    project.shell("git worktree add -q --detach ../linked");
    project.root = project.outside("linked");
    CHECK(project.check().exits(1).status_of("op") == "worse");
  }
  SECTION("after the change removes them") {
    project.shell("git rm -qf third/library");
    project.configure();
    project.cases("op;ms=3");
    CHECK(base_milliseconds(project.check().exits(1)) == Approx(1));
  }
}

TEST_CASE("a base whose submodule commit is missing is not excused as broken") {
  Project project;
  project.shell(
      "git init -q ../library; cd ../library; echo 'op;ms=1' > cases.txt; git add -A;"
      "git commit -qm a; cd ../project; git submodule -q add \"file://$PWD/../library\" library");
  project.start("", "args = ['library/cases.txt']");
  project.shell(
      "cd ../library; echo 'op;ms=2' > cases.txt; git commit -qam b; cd ../project;"
      "git -C library pull -q; git commit -qam b;"
      "git clone -q --recurse-submodules --shallow-submodules . ../clone");
  project.root = project.outside("clone");
  CHECK_THAT(project.check({"--base", "HEAD~1"}).exits(2).err, has("submodule library"));
}

TEST_CASE("in a fork the base is upstream's branch even after a push to origin") {
  Project project;
  commit_times(project, {"1"});
  project.shell("git clone -q --origin upstream . ../clone");
  project.root = project.outside("clone");
  commit_times(project, {"2", "3"});
  project.shell("git update-ref refs/remotes/origin/main HEAD");
  CHECK(base_milliseconds(project.check().exits(0)) == Approx(1));
}
