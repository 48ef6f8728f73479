// What a change may and may not do to its own gate.
#include "scenarios/support/project.hpp"

TEST_CASE("renaming the suite or the executable does not escape the base's policy") {
  const Project project;
  project.start("op;ms=1");
  project.cases("op;ms=1.5");
  project.write("flopgate.toml",
                flopgate::replace_all(kCopyBench, "/bench\"", "/moved\"") +
                    "[[suite]]\nname = 'new'\nexecutable = '{build}/moved'\nexclude = ['op*']");
  CHECK(project.check().exits(1).status_of("op") == "worse");
}

TEST_CASE("where the base has no usable flopgate.toml the head's serves for both") {
  const Project project;
  project.cases("op;ms=1");
  if (GENERATE(false, true)) project.write("flopgate.toml", "[tme]");
  project.commit();
  project.configure();
  project.cases("op;ms=1.5");
  CHECK(project.check().exits(1).status_of("op") == "worse");
}

TEST_CASE("permission to be slower counts up to its amount and only in the change that adds it") {
  const Project project;
  project.start("op;ms=1\nother;ms=1");
  project.cases("op;ms=1.3\nother;ms=1");
  const Strings slower = {"--slower", "op*", "--by", "40 %", "--reason", "checks its input"};
  project.accept(slower).exits(0);
  project.commit();
  const Answer allowed = project.check().exits(0);
  CHECK(allowed.status_of("op") == "accepted");
  CHECK_THAT(allowed.markdown, has("checks its input"));
  CHECK_THAT(project.accept(slower).exits(0).out, has("up to date"));

  project.cases("op;ms=1.5\nother;ms=1.3");
  const Answer beyond = project.check().exits(1);
  CHECK(beyond.status_of("op") == "worse");
  CHECK(beyond.status_of("other") == "worse");

  project.cases("op;ms=1.3\nother;ms=1");
  project.merge();
  project.cases("op;ms=1.69\nother;ms=1");
  CHECK(project.check().exits(1).status_of("op") == "worse");
  project.shell("sed -i 's/checks/validates/' baselines/accepted/*.toml");
  project.check().exits(1);
  project.accept(slower).exits(0);  // the same words, for a new change
  CHECK(project.check().exits(0).status_of("op") == "accepted");
}

TEST_CASE("permission to be slower needs an amount, a reason and a benchmark") {
  const Project project;
  project.start("op;ms=1");
  CHECK_THAT(project.accept({"--slower", "op*", "--by", "9%"}).exits(2).err, has("--reason"));
  CHECK_THAT(project.accept({"--slower", "op*", "--reason", "x"}).exits(2).err, has("--by"));
  project.accept({"--slower", "op*", "--by", "9%", "--reason", " "}).exits(2);
  CHECK_THAT(project.accept({"--slower", "po*", "--by", "9%", "--reason", "x"}).exits(2).err,
             has("matches nothing"));
  CHECK(!fs::exists(project.root / "baselines"));
}

TEST_CASE("the command that a failure suggests makes it pass") {
  const Project project;
  project.start("op<int*, 'a b'>/?;ms=1");
  project.cases("op<int*, 'a b'>/?;ms=1.3");
  const Json::Value next = project.check().exits(1).report["checks"][0]["next"];
  const std::string define = "flopgate() { '" FLOPGATE "' \"$@\"; }; ";
  CHECK_THAT(project.shell(define + next[0]["command"].asString() + " || echo $?"), has("FAIL"));
  project.shell(define + flopgate::replace_all(next[1]["command"].asString(), "WHY", "safer"));
  project.check().exits(0);
}

TEST_CASE("reverting a change revives no spent permission") {
  const Project project;
  project.start("op;ms=1\nother;ms=1");
  for (const char* name : {"op*", "other*"}) {
    project.accept({"--slower", name, "--by", "110%", "--reason", "why"}).exits(0);
    project.merge();
  }
  project.shell("git revert --no-edit HEAD");
  project.cases("op;ms=2\nother;ms=1");
  project.check().exits(1);
}

TEST_CASE("a change to how a side is built or run stands in every report") {
  const Project project;
  project.start("op;ms=1");
  const std::string long_start(2000, 'x');
  project.configure("args = ['cases.txt', '" + long_start + "', '--items=100']");
  project.merge();
  project.write("flopgate.toml",
                flopgate::replace_all(kCopyBench, "\"]", "\", 'echo -DSMALL']\nenv.FAST = 1") +
                    kMainSuite + "args = ['cases.txt', '" + long_start +
                    "', '--items=7']\nenv.N = 77");
  const Answer answer = project.check({"--html", "../r.html", "--junit", "../r.xml"}).exits(0);
  CHECK(answer.report["description_changes"].size() == 4);
  for (const std::string& text :
       {answer.out, answer.markdown, project.read("../r.html"), project.read("../r.xml"),
        project.flopgate({"report", "../report.json"}).out}) {
    CHECK_THAT(text, has("-DSMALL") && has("env.FAST") && has("--items=7") && has("env.N"));
  }
}
