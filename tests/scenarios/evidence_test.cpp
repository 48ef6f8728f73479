// Saving what a check observed, and judging it again.
#include "scenarios/support/project.hpp"

TEST_CASE("judge gives a check's report again, with no repository and no program") {
  Project project;
  project.shell("cp '" EXAMPLES "'/llama4-scout/config.json .");
  const std::string model =
      "[[model]]\nname = 'm'\nconfig = 'config.json'\nseq = 32768\nclaim = \"echo '{\\\"total\\\": "
      "1}'\"";
  project.start("spin;work=50000\nop;ms=1;flops=8\ngone;ms=1", model);
  project.accept({"--reference", "main", "--timings"}).exits(0);
  project.merge();
  project.cases("spin;work=100000\nop;ms=1.2;flops=9");
  const std::string file = project.outside("evidence.json");
  const std::string against = GENERATE("base", "stored");
  const Answer first =
      project.check({"--against", against, "--evidence", file, "--strict"}).exits(1);

  project.root = project.outside("");
  project.environment["PATH"] = "/nowhere";
  const Answer again = project.judge("judge", {file}).exits(1);
  CHECK(again.report == first.report);
  CHECK(again.out == first.out);
  CHECK(project.judge("judge", {file, "--tolerance", "30 %"}).status_of("op") == "same");
  CHECK_THAT(project.flopgate({"judge", "report.json"}).exits(2).err,
             has("report.json: it is no evidence"));
  CHECK_THAT(project.flopgate({"judge", file, "--json", file}).exits(2).err, has("overwrite"));
}

TEST_CASE("the evidence of a check that could not judge says so too") {
  const Project project;
  project.start("op;ms=1");
  project.write("flopgate.toml", "[build]\ncommands = ['false']\n" + kMainSuite);
  const Answer first = project.check({"--evidence", "e.json"}).exits(2);
  CHECK(project.judge("judge", {"e.json"}).exits(2).report == first.report);
}
