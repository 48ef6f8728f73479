// Whose rules apply, and what they permit.
#include "gate/support/scripted.hpp"

TEST_CASE("a slowdown cannot loosen its own gate") {
  ScriptedProject project;
  project.start("op;ms=1\nother;ms=1");
  project.cases("op;ms=1.5\nother;ms=1");
  const std::string loosening = GENERATE(
      as<std::string>(), "[time]\ntolerance = '100%'", "[time]\nfloor = '1s'",
      "[time]\nbudget = '1ms'", "exclude = ['op*']", "include = ['other*']",
      "[[rule]]\nmatch = 'op*'\ntolerance = '100 %'", "[[rule]]\nmatch = 'op*'\nadvisory = true");
  CAPTURE(loosening);
  project.configure(loosening);

  const Answer answer = project.check().exits(1);
  CHECK(answer.status_of("op") == "worse");
  CHECK(answer.report["policy_changes"].size() == 1);
  CHECK_THAT(answer.out, has("Policy changes"));
  CHECK_THAT(answer.markdown, has("Policy changes"));
}

TEST_CASE("a change of policy applies once merged") {
  ScriptedProject project;
  project.start("op;ms=1");
  project.configure("[time]\ntolerance = '150%'");
  project.merge();
  project.cases("op;ms=2.4");
  CHECK(project.check().exits(0).status_of("op") == "same");
  project.cases("op;ms=2.6");
  project.check().exits(1);
}

TEST_CASE("what the base does not have follows the head's policy") {
  ScriptedProject project;
  project.start("op;ms=1");
  project.cases("op;ms=1\nneeds_server;crash\nnew;ms=1\navx;error=unsupported here");
  project.configure("exclude = ['needs_*']\nallow_errors = ['*unsupported*']");
  const Answer answer = project.check().exits(0);
  CHECK(answer.status_of("new") == "added");
  CHECK(answer.status_of("avx") == "skipped");
  CHECK(answer.report["checks"].size() == 3);
}

TEST_CASE("rules set a floor, advisory status, and a direction for a counter") {
  ScriptedProject project;
  project.start(
      "tiny;ms=1\nloose;ms=1\n"
      "copy;ms=1;counter.speed=100;counter.memory=100;counter.misses=0;counter.ignored=1",
      "[[rule]]\nmatch = 'tiny*'\nfloor = '0.5 ms'\n"
      "[[rule]]\nmatch = 'loose*'\nadvisory = true\n"
      "[[rule]]\nmatch = 'copy*'\n"
      "counters.speed = { direction = 'Higher', tolerance = '10%' }\n"
      "counters.memory = { direction = 'lower' }\n"
      "counters.misses = { direction = 'lower' }");
  const auto counter = [](const Answer& answer, const std::string& name) {
    for (const Json::Value& check : answer.report["checks"]) {
      if (check["counter"] == name) return check;
    }
    return Json::Value();
  };

  project.cases(
      "tiny;ms=1.2\nloose;ms=2\n"
      "copy;ms=1;counter.speed=91;counter.memory=50;counter.misses=0;counter.ignored=9");
  const Answer passes = project.check({"--strict"}).exits(0);
  CHECK(passes.status_of("tiny") == "same");
  CHECK(passes.status_of("loose") == "worse");
  CHECK(passes.find("loose")["advisory"] == true);
  CHECK(counter(passes, "speed")["status"] == "same");
  CHECK(counter(passes, "memory")["status"] == "better");
  CHECK(counter(passes, "misses")["status"] == "same");
  CHECK(counter(passes, "ignored").isNull());

  project.cases(
      "tiny;ms=1.6\nloose;ms=1\ncopy;ms=1;counter.speed=50;counter.memory=100;counter.misses=5");
  const Answer fails = project.check().exits(1);
  CHECK(fails.status_of("tiny") == "worse");
  CHECK(counter(fails, "speed")["status"] == "worse");
  CHECK(counter(fails, "misses")["status"] == "changed");
  CHECK(counter(fails, "misses")["ratio"].isNull());

  project.cases("tiny;ms=1\nloose;ms=1\ncopy;ms=1;counter.memory=100;counter.misses=0");
  CHECK(counter(project.check().exits(2), "speed")["status"] == "error");
}

TEST_CASE("a renamed benchmark with an alias is still held to its time and its count") {
  ScriptedProject project;
  project.start("old/8;ms=1;flops=64");
  project.accept().exits(0);
  project.merge();
  project.configure("[[rule]]\nmatch = 'new/*'\nalias = 'old/*'");
  project.cases("new/8;ms=1;flops=64");
  CHECK(project.check().exits(0).status_of("new/8", "claimed_flops") == "same");

  project.cases("new/8;ms=1.3;flops=65");
  const Answer answer = project.check().exits(1);
  CHECK(answer.status_of("new/8") == "worse");
  CHECK(answer.status_of("new/8", "claimed_flops") == "changed");
  CHECK(answer.report["checks"].size() == 2);
}

TEST_CASE("a gated counter needs its own permission, to get worse or to go") {
  ScriptedProject project;
  project.start("op;ms=1;counter.error=100",
                "[[rule]]\nmatch = '*'\nadvisory = false\ncounters.error.direction = 'lower'");
  project.cases("op;ms=1;counter.error=145");
  project.accept({"--slower", "op*", "--by", "50%", "--reason", "why"}).exits(0);
  CHECK_THAT(project.check().exits(1).out, has("--counter error"));
  project.accept({"--slower", "op*", "--counter", "error", "--by", "50%", "--reason", "why"})
      .exits(0);
  CHECK(project.check().exits(0).status_of("op", "counter") == "accepted");

  project.cases("op;ms=1");
  project.configure();
  CHECK(project.check().exits(1).status_of("op", "counter") == "removed");
  project.accept().exits(0);
  CHECK(project.check().exits(0).status_of("op", "counter") == "accepted");
}

TEST_CASE("even an advisory benchmark cannot vanish unaccepted") {
  ScriptedProject project;
  project.start("op;ms=1\nloose;ms=1", "[[rule]]\nmatch = 'loose*'\nadvisory = true");
  project.cases("op;ms=1");
  project.check().exits(1);
}

TEST_CASE("a claim's tolerance is the head's only where the base has no claim") {
  ScriptedProject project;
  const bool base_claims = GENERATE(false, true);
  project.start(base_claims ? "op;ms=1;flops=1000" : "op;ms=1");
  project.cases("op;ms=1;flops=1005");
  project.configure("[[rule]]\nmatch = '*'\nflops = 1000\nclaim_tolerance = '1%'");
  project.check().exits(base_claims ? 1 : 0);
}

TEST_CASE("an allowed error means skipped only when both sides give it") {
  ScriptedProject project;
  project.start("op;cpu_ms=1\navx;error=unsupported ISA", "allow_errors = ['unsupported*']");
  CHECK(project.check().exits(0).status_of("avx") == "skipped");
  project.cases("op;cpu_ms=1\navx;error=wrong answer");
  CHECK(project.check().exits(2).status_of("avx") == "error");
  project.cases("op;error=unsupported ISA\navx;error=unsupported ISA");
  CHECK(project.check().exits(2).status_of("op") == "error");
}
