// Changes of speed, measured for real.
#include "scenarios/support/project.hpp"

TEST_CASE("a harmless edit is the same, 20% more work is worse, and 30% less is better") {
  const Project project;
  project.start("spin;work=100000");

  project.write("README.md", "harmless");
  const Answer harmless = project.check().exits(0);
  CHECK(harmless.status_of("spin") == "same");
  CHECK(harmless.out.starts_with("PASS"));

  project.cases("spin;work=120000");
  project.commit();
  const Answer slower = project.check().exits(1);
  const Json::Value check = slower.find("spin");
  CHECK(check["status"] == "worse");
  CHECK(check["ratio"].asDouble() == Approx(1.2).margin(0.1));
  CHECK(check["interval"][0].asDouble() > 1.05);
  CHECK(check["interval"][1].asDouble() >= check["ratio"].asDouble());
  CHECK(check["head"].asDouble() > check["base"].asDouble());
  CHECK(slower.out.starts_with("FAIL"));
  for (const std::string& text : {slower.out, slower.markdown}) {
    CHECK_THAT(text, has("tolerance 5%") && has("flopgate check --filter spin") &&
                         has("flopgate accept --slower spin --by "));
  }

  project.cases("spin;work=70000");
  CHECK(project.check().exits(0).status_of("spin") == "better");
}

TEST_CASE("an uncommitted slowdown fails and leaves tree, index, branches and stash alone") {
  const Project project;
  project.start("spin;work=100000");
  project.shell(
      "echo a > stashed; git add stashed; git stash -q; echo b > staged; git add staged;"
      "echo c > untracked");
  project.cases("spin;work=150000");
  const std::string every_file = "find . -type f | sort | xargs sha1sum; find . -printf '%p %T@\n'";
  const std::string before = project.shell(every_file);

  CHECK(project.check().exits(1).status_of("spin") == "worse");
  CHECK(project.shell(every_file) == before);
}

TEST_CASE("work and time that both double fail on FLOPs and on time") {
  const Project project;
  project.start("gemm;work=50000;flops=1000;rate.FLOPS=1000");
  project.cases("gemm;work=100000;flops=2000;rate.FLOPS=2000");
  const Answer answer = project.check().exits(1);
  CHECK(answer.status_of("gemm") == "worse");
  CHECK(answer.status_of("gemm", "claimed_flops") == "changed");
  CHECK(answer.report["checks"].size() == 2);  // no rule names the rate
}

TEST_CASE("two pushes of the same slowdown both fail") {
  const Project project;
  project.start("op;ms=1.0");
  project.cases("op;ms=1.5");
  for (int push = 0; push < 2; ++push) {
    project.commit();
    CHECK(project.check().exits(1).find("op")["ratio"].asDouble() == Approx(1.5));
  }
}

TEST_CASE("a change is not blamed when main got faster after it forked") {
  const Project project;
  project.start("op;ms=2");
  project.write("notes", "harmless");
  project.commit();
  project.shell("git checkout -q main");
  project.cases("op;ms=1");
  project.commit();
  project.shell("git checkout -q change");
  CHECK(project.check().exits(0).status_of("op") == "same");
  CHECK(project.check({"--base", "main"}).exits(1).status_of("op") == "worse");
}

TEST_CASE("stored timings judge on their own machine only") {
  const Project project;
  project.start("op;ms=1");
  CHECK_THAT(project.check({"--against", "stored"}).exits(2).err, has("accept --timings"));

  project.accept({"--timings"}).exits(0);
  const std::string stored = project.read("baselines/timings.toml");
  project.merge();
  const Answer same = project.check({"--against", "stored"}).exits(0);
  CHECK(same.status_of("op") == "same");
  CHECK(same.find("op")["method"] == "stored");

  project.cases("op;ms=1.01");
  project.accept({"--timings"}).exits(0);
  CHECK(project.read("baselines/timings.toml") == stored);

  project.cases("op;ms=1.3");
  CHECK(project.check({"--against", "stored"}).exits(1).status_of("op") == "worse");

  SECTION("deleting them frees nothing") {
    project.shell("rm baselines/timings.toml");
    project.check({"--against", "stored"}).exits(1);
  }
  SECTION("they follow a rename") {
    project.cases("new;ms=1");
    project.configure("[[rule]]\nmatch = 'new*'\nalias = 'op*'");
    project.accept().exits(0);
    project.merge();
    project.cases("new;ms=5");
    CHECK_THAT(project.check({"--against", "stored"}).exits(1).out, has("accept --timings"));
  }
  SECTION("new ones are listed as accepted") {
    project.accept({"--timings"}).exits(0);
    const Json::Value check = project.check({"--against", "stored"}).exits(0).find("op");
    CHECK(check["status"] == "accepted");
    CHECK(check["base"].asDouble() == Approx(1e6));
    CHECK(check["head"].asDouble() == Approx(1.3e6));
  }
  SECTION("on another machine the base is timed instead") {
    project.shell(
        "sed -i 's/^fingerprint = .*/fingerprint = \"Other CPU\"/' baselines/timings.toml");
    project.merge();
    project.cases("op;ms=3.9");
    const Answer answer = project.check({"--against", "stored"}).exits(1);
    CHECK(answer.find("op")["ratio"].asDouble() == Approx(3));
    CHECK_THAT(answer.out, has("another machine (Other CPU)") && has("--slower"));
  }
}

TEST_CASE("a real benchmark is held against its stored timing") {
  const Project project;
  project.start("spin;work=50000");
  project.accept({"--timings"}).exits(0);
  project.merge();
  project.cases("spin;work=250000");
  CHECK(project.check({"--against", "stored"}).exits(1).status_of("spin") == "worse");
}
