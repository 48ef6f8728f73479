// A cached checkout is read again only where it may have changed, and is never stale.
#include "scenarios/support/project.hpp"

namespace {

// Its builds log what they find in data.txt, the head's first.
class LoggingProject : public Project {
 public:
  LoggingProject() {
    write("data.txt", "right\n");
    for (const char* name : {"a", "b", "c", "d", "e", "f"})
      write(std::string("more/") + name, name);
    write("../also", "");
    cases("op;ms=1");
    write("flopgate.toml",
          fmt::format(
              "[build]\ncommands = [\"cp '{}' {{build}}/bench\", \"cat data.txt* >> '{}'\", "
              "\". '{}'\"]\n{}",
              SCRIPTED_BENCH, outside("seen").string(), outside("also").string(), kMainSuite));
    commit();
    shell("git commit -q --allow-empty -m next");
  }

  std::string seen(const Strings& arguments = {}) const {
    write("../seen", "");
    const Answer answer = check(arguments);
    INFO(answer.err);
    REQUIRE(answer.status == 0);
    return read("../seen");
  }
};

}  // namespace

TEST_CASE(
    "what a build did to a cached checkout is undone, and an edit that keeps its date counts") {
  const LoggingProject project;
  project.shell("sleep 3");  // until the working tree's files are taken on trust
  CHECK(project.seen() == "right\nright\n");
  project.write(
      "../also",
      "cp -p data.txt data.txt.old; echo wrong > data.txt; touch -r data.txt.old data.txt");
  CHECK(project.seen() == "right\nright\n");
  project.write("../also", "");
  CHECK(project.seen() == "right\nright\n");

  project.shell("cp -p data.txt ../old; echo other > data.txt; touch -r ../old data.txt");
  CHECK(project.seen() == "other\nright\n");
}

TEST_CASE("a commit's cached files follow its attributes, git's settings and a filter's output") {
  const LoggingProject project;
  const Strings commits = {"--base", "HEAD~1", "--head", "HEAD"};
  CHECK(project.seen(commits) == "right\nright\n");
  project.shell("mkdir -p .git/info; echo 'data.txt text' > .git/info/attributes");
  CHECK(project.seen(commits) == "right\nright\n");
  project.shell("git config core.eol crlf");
  CHECK(project.seen(commits) == "right\r\nright\r\n");

  project.shell(
      "git config --unset core.eol; echo 'data.txt filter=outside' > .git/info/attributes");
  project.shell("git config filter.outside.smudge \"cat '$PWD/../smudged'\"");
  for (const std::string text : {"first\n", "again\n"}) {
    project.write("../smudged", text);
    CHECK(project.seen(commits) == text + text);
  }
}

TEST_CASE("Git LFS objects are downloaded only for the files that the checkout has whole") {
  if (!can_run("git-lfs")) return;
  Project project;
  project.shell(
      "git lfs install --skip-repo; git lfs track '*.bin'; for f in a b gone; do echo $f >$f.bin; "
      "done");
  project.write("flopgate.toml", "[build]\ncommands = [\"cp '" SCRIPTED_BENCH
                                 "' {build}/bench\", \"grep -L git-lfs *.bin >>'" +
                                     project.outside("whole").string() + "' || true\"]\n" +
                                     kMainSuite);
  project.cases("op;ms=1");
  project.commit();
  project.shell(
      "git checkout -q -b change; git rm -q gone.bin; for f in a b; do echo new $f >$f.bin; done");
  project.commit();
  project.shell("GIT_LFS_SKIP_SMUDGE=1 git clone -q \"file://$PWD\" ../clone");
  project.root = project.outside("clone");
  const auto whole_files = [&] {
    project.check({"--base", "origin/main"}).exits(0);
    return project.shell(
        "sort ../whole | xargs; rm ../whole; find .git -path '*/lfs/objects/*' -type f | wc -l");
  };
  CHECK(whole_files() == "\n0\n");
  project.shell("git lfs pull --include a.bin");
  CHECK(whole_files() == "a.bin a.bin gone.bin\n3\n");
  project.shell("git lfs pull");
  CHECK(whole_files() == "a.bin a.bin b.bin b.bin gone.bin\n5\n");
}
