// flopgate bisect. The first case is timed for real; manual times make the others exact.
#include "scenarios/support/recorded.hpp"

namespace {

Strings commit_each(const Project& project, const Strings& cases) {
  configure_breakable(project);
  Strings ids;
  for (const std::string& lines : cases) ids.push_back(commit_cases(project, lines));
  return ids;
}

Json::Value bisect_from(const Project& project, const std::string& good, int status,
                        Strings more = {}) {
  more.insert(more.begin(), {"bisect", "--good", good});
  return json_of(project, more, status);
}

}  // namespace

TEST_CASE("bisect: a 10% slowdown among sixteen commits, with a broken one in the middle") {
  const Project project;
  Strings cases(10, "spin;work=100000\nother;crash");
  cases.resize(16, "spin;work=110000\nother;crash");
  cases[7] = "broken";
  const Strings ids = commit_each(project, cases);
  project.shell("echo a > stashed; git add stashed; git stash -q; echo b > staged; git add staged");
  project.cases("spin;crash");
  const std::string every_file = "find . -type f | sort | xargs sha1sum; find . -printf '%p %T@\n'";
  const std::string before = project.shell(every_file);

  const Json::Value found = bisect_from(project, ids[0], 0, {"--bad", "main", "--filter", "spin"});
  CHECK(found["culprit"] == ids[10]);
  CHECK(found["metric"] == "time");
  CHECK(found["confirmation"]["ratio"].asDouble() == Approx(1.1).margin(0.05));
  CHECK(found["steps"][0]["commit"] == ids[7]);
  CHECK(found["steps"][0]["mark"] == "skipped");
  CHECK(project.shell(every_file) == before);
}

TEST_CASE("bisect: it names a range where the parent is broken, or the slowdown gradual") {
  const Project project;
  const Strings ids = commit_each(project, {"a;ms=1", "a;ms=1", "broken", "a;ms=1.2", "a;ms=1.2"});
  const Json::Value hidden = bisect_from(project, ids[0], 1);
  CHECK(hidden["result"] == "range");
  CHECK(hidden["culprit"].isNull());
  REQUIRE(hidden["suspects"].size() == 2);
  CHECK(hidden["suspects"][0] == ids[2]);
  CHECK(hidden["suspects"][1] == ids[3]);

  commit_each(project, {"a;ms=1.224", "a;ms=1.248", "a;ms=1.273", "a;ms=1.299", "a;ms=1.325"});
  const Json::Value gradual = bisect_from(project, ids[4], 1);
  CHECK(gradual["result"] == "range");
  CHECK(gradual["suspects"].size() == 5);
}

TEST_CASE("bisect: it says when good and bad do not differ, and refuses ends it cannot use") {
  const Project project;
  const Strings ids = commit_each(project, {"broken", "a;ms=1", "a;ms=1.03"});
  const auto bisect = [&](const std::string& good, const std::string& bad) {
    return project.flopgate({"bisect", "--good", good, "--bad", bad});
  };
  CHECK_THAT(bisect(ids[1], ids[2]).exits(1).out, has("do not differ"));
  CHECK(bisect_from(project, ids[1], 0, {"--tolerance", "1%"})["culprit"] == ids[2]);
  CHECK_THAT(bisect(ids[2], ids[1]).exits(2).err, has("no ancestor"));
  CHECK_THAT(bisect(ids[0], ids[1]).exits(2).err, has("does not build"));
  CHECK(bisect_from(project, "nowhere", 2)["result"] == "error");
  CHECK_THAT(bisect_from(project, ids[1], 2, {"--metric", "flops"})["errors"][0].asString(),
             has("nothing was compared"));
}

TEST_CASE("bisect: FLOPs come first, unless time is asked for") {
  const Project project;
  const Strings ids = commit_each(
      project, {"a;ms=1;flops=8", "a;ms=2;flops=8", "a;ms=2;flops=9", "a;ms=2;flops=9"});
  const Json::Value counted = bisect_from(project, ids[0], 0);
  CHECK(counted["culprit"] == ids[2]);
  CHECK(counted["confirmation"]["head"] == "9");
  CHECK(bisect_from(project, ids[0], 0, {"--metric", "time"})["culprit"] == ids[1]);
}

TEST_CASE("bisect: it follows a merge into its branch") {
  const Project project;
  const Strings ids = commit_each(
      project, {"a;ms=1;flops=8", "a;ms=1;flops=8", "a;ms=1;flops=9", "a;ms=1;flops=9"});
  project.shell("git checkout -q -b trunk HEAD~3; git merge -q --no-ff -m merge main");
  const Json::Value found = bisect_from(project, ids[0], 0);
  CHECK(found["culprit"] == ids[2]);
  CHECK_THAT(found["notes"][0].asString(), has("merged by " + project.id()));
}

TEST_CASE("bisect: it finds where a model's calculator changed its claim") {
  const Project project;
  project.write("config.json", flopgate::read_file(EXAMPLES "/llama4-scout/config.json"));
  project.write("flopgate.toml",
                "[[model]]\nname = 'm'\nconfig = 'config.json'\nseq = [20000]\n"
                "claim = 'cat cases.txt'\n");
  Strings ids;
  for (const int total : {5, 5, 6, 6}) {
    ids.push_back(commit_cases(project, fmt::format(R"({{"total": {}}})", total)));
  }
  const Json::Value found = bisect_from(project, ids[0], 0, {"--filter", "m/*"});
  CHECK(found["culprit"] == ids[2]);
  CHECK(found["metric"] == "claimed_flops");
}
