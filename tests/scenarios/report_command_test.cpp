// `flopgate report`, on the files that a check leaves.
#include "scenarios/support/project.hpp"

TEST_CASE("report renders a check again, with its exit status, outside any repository") {
  const Project project;
  project.start("op;ms=1");
  project.cases("op;ms=1.5");
  const Answer checked =
      project.check({"--junit", "../first.xml", "--html", "../first.html"}).exits(1);
  project.shell("rm -rf .git; cp ../report.json saved.json");

  const Answer again =
      project.judge("report", {"saved.json", "--junit", "again.xml", "--html", "again.html"})
          .exits(1);
  CHECK(again.out == checked.out);
  CHECK(again.markdown == checked.markdown);
  CHECK(again.report == checked.report);
  CHECK(project.read("again.xml") == project.read("../first.xml"));
  CHECK_THAT(project.read("again.html"), has("flopgate: fail</h1>") && has("+50.0%"));
  CHECK_THAT(project.read("again.xml"), has("<failure message=\"worse"));

  const std::string saved = project.read("saved.json");
  project.flopgate({"report", "saved.json", "--json", "./saved.json"}).exits(2);
  CHECK(project.read("saved.json") == saved);
}

TEST_CASE("report passes only with every shard, each readable") {
  const Project project;
  for (const std::string index : {"1", "2"}) {
    project.write(index + ".json",
                  fmt::format(R"({{"schema": 1, "verdict": "pass", "head": {{"commit": "abc"}},
        "shard": {{"count": 2, "index": {0}}},
        "checks": [{{"metric": "time", "status": "inconclusive", "name": "op{0}"}}]}})",
                              index));
  }
  const Answer whole = project.judge("report", {"2.json", "1.json"}).exits(0);
  CHECK(whole.report["checks"].size() == 2);
  CHECK_FALSE(whole.report.isMember("shard"));
  project.judge("report", {"1.json", "2.json", "--strict"}).exits(1);
  CHECK_THAT(project.judge("report", {"1.json"}).exits(2).err, has("no report of shard 2/2"));
  CHECK_THAT(project.judge("report", {"1.json", "2.json", "1.json"}).exits(2).err, has("twice"));
  CHECK_THAT(project.judge("report", {"1.json", "2.json", "3.json"}).exits(2).err, has("3.json"));
  project.write("2.json", "");
  CHECK_THAT(project.judge("report", {"1.json", "2.json"}).exits(2).markdown,
             has("2.json: it is empty"));
}
