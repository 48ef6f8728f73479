// A broken main can be fixed, and hides nothing.
#include "scenarios/support/recorded.hpp"

TEST_CASE("the nearest ancestor that works stands in for a broken base") {
  const std::string broken =
      GENERATE("broken\nop;ms=1", "main;crash", "op;ms=1;crash", "op;ms=1;error=wrong");
  CAPTURE(broken);
  const Project project;
  configure_breakable(project);
  commit_cases(project, "op;ms=9");
  const std::string ancestor = commit_cases(project, "op;ms=1;flops=8");
  commit_cases(project, broken);
  commit_cases(project, broken);
  project.shell("git checkout -q -b change");

  project.cases("op;ms=3;flops=9");
  const Answer slower = project.check().exits(1);
  CHECK(slower.find("op")["ratio"].asDouble() == Approx(3));
  CHECK(slower.status_of("op", "claimed_flops") == "changed");
  CHECK_THAT(slower.markdown, has(ancestor.substr(0, 7) + " stands in for the base"));

  project.cases("op;ms=1;flops=8");
  CHECK(project.check({"--strict"}).exits(0).status_of("op") == "same");
}

TEST_CASE("an ancestor stands in only for what the base cannot run") {
  const Project project;
  project.configure();
  commit_cases(project, "op;ms=1\nfine;ms=1");
  commit_cases(project, "op;ms=1;crash\nfine;ms=2");
  project.cases("op;ms=1\nfine;ms=2");
  CHECK(project.check({"--strict"}).exits(0).status_of("fine") == "same");
}

TEST_CASE("what was accepted since the ancestor is not charged again, and nothing vanishes") {
  const Project project;
  configure_breakable(project);
  commit_cases(project, "op;ms=1\nother;ms=1");
  project.cases("op;ms=2\nother;ms=1");
  project.accept({"--slower", "op*", "--by", "110%", "--reason", "why"}).exits(0);
  commit_cases(project, "broken");
  project.cases("op;ms=2");
  const Answer answer = project.check().exits(1);
  CHECK(answer.status_of("op") == "accepted");
  CHECK(answer.status_of("other") == "removed");
  project.accept().exits(0);
  project.check().exits(0);
}

TEST_CASE("only past ten broken ancestors is time not judged, and the first line says so") {
  const Project project;
  configure_breakable(project);
  commit_cases(project, "op;ms=1");
  for (int commit = 0; commit < 10; ++commit) commit_cases(project, "broken");
  project.cases("op;ms=3");
  project.check().exits(1);

  commit_cases(project, "broken");
  project.cases("op;ms=3");
  const Answer answer = project.check({"--strict"}).exits(0);
  for (const std::string& text : {answer.out, answer.markdown}) {
    CHECK_THAT(text.substr(0, text.find('\n')), has("time was not judged"));
  }
}

TEST_CASE("a shallow clone that lacks a broken base's ancestors cannot judge") {
  Project project;
  configure_breakable(project);
  commit_cases(project, "op;ms=1");
  commit_cases(project, "broken");
  project.shell("git clone -q --depth 1 \"file://$PWD\" ../shallow");
  project.root = project.outside("shallow");
  project.cases("op;ms=3");
  CHECK_THAT(project.check().exits(2).err,
             has("an ancestor must stand in") && has("flopgate fetch"));
  project.flopgate({"fetch", "--base", "HEAD"}).exits(0);
  project.check().exits(1);
}

TEST_CASE("a damaged config on the base leaves its ancestor's policy in force") {
  const Project project;
  project.start("op;ms=1");
  project.write("flopgate.toml", "[tme]");
  project.merge();
  project.configure("[time]\ntolerance = '500%'");
  project.cases("op;ms=3");
  CHECK(project.check().exits(1).find("op")["tolerance"].asDouble() == Approx(0.05));
}

TEST_CASE("damaged baselines on the base revive no spent permission") {
  const std::string file = GENERATE("accepted", "benchmarks");
  const Strings slower = {"--slower", "op*", "--by", "250%", "--reason", "why"};
  const Project project;
  project.start("op;ms=1");
  project.accept(slower).exits(0);
  project.merge();
  project.shell("echo '<<<<<<< HEAD' >> $(find baselines -type f -path '*" + file + "*')");
  project.merge();
  project.shell("git checkout -q HEAD~1 -- baselines");
  project.cases("op;ms=3");
  CHECK(project.check().exits(1).status_of("op") == "worse");
  project.accept(slower).exits(0);
  CHECK(project.check().exits(0).status_of("op") == "accepted");
}
