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
