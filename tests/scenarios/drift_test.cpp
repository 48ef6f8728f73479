// Slowdowns that are too small to fail one at a time.
#include <fmt/format.h>

#include <cmath>

#include "scenarios/support/project.hpp"

namespace {

// Main has the first cases as its reference, and has come to the second.
void drift_between(const Project& project, const std::string& reference, const std::string& now,
                   const std::string& policy = "", Strings options = {}) {
  project.start(reference, policy);
  project.cases(now);
  options.insert(options.end(), {"--reference", "main"});
  project.accept(options).exits(0);
  project.merge();
  project.write("README.md", "harmless");
}

void follow_advice(const Project& project, const Json::Value& check) {
  const Json::Value& steps = check["next"];
  const Strings words = flopgate::split(steps[steps.size() - 1]["command"].asString(), ' ');
  project.flopgate({words.begin() + 1, words.end()}).exits(0);
}

}  // namespace

TEST_CASE("ten commits of 2% each are reported as 22%, with the last one's share") {
  const Project project;
  drift_between(project, "op;ms=1", "op;ms=1");
  for (int step = 1; step <= 10; ++step) {
    project.merge();
    project.cases(fmt::format("op;ms={}", std::pow(1.02, step)));
    if (step == 4) CHECK(project.check().exits(0).status_of("op", "drift") == "same");
  }
  const Answer answer = project.check().exits(1);
  CHECK(answer.status_of("op") == "same");
  const Json::Value drift = answer.find("op", "drift");
  CHECK(drift["status"] == "worse");
  CHECK(drift["ratio"].asDouble() == Approx(1.219).margin(0.001));
  CHECK(drift["ratio_before"].asDouble() == Approx(1.195).margin(0.001));
  CHECK_THAT(answer.out, has("+21.9%") && has("+19.5%") && has("+2.0%"));

  follow_advice(project, drift);
  const Answer moved = project.check().exits(0);
  CHECK(moved.status_of("op", "drift") == "accepted");
  CHECK(moved.status_of("reference for op", "drift") == "accepted");
  CHECK_THAT(moved.markdown, has("moved from"));

  project.merge();
  project.write("README.md", "later");
  CHECK(project.check().exits(0).find("op", "drift")["ratio"].asDouble() == Approx(1.02));
}

TEST_CASE("an innocent change is told of the past, and failed for it only if the policy asks") {
  const Project project;
  SECTION("by default, even under --strict") {
    drift_between(project, "op;ms=1", "op;ms=1.3");
    project.cases("op;ms=1.31");
    const Answer answer = project.check({"--strict"}).exits(0);
    CHECK(answer.status_of("op", "drift") == "worse");
    CHECK_THAT(answer.out, has("+30.0%"));
  }
  SECTION("always") {
    drift_between(project, "op;ms=1", "op;ms=1.3", "[drift]\nfail = 'Always'");
    follow_advice(project, project.check().exits(1).find("op", "drift"));
    project.check().exits(0);
  }
  SECTION("never, even if it adds") {
    drift_between(project, "op;ms=1", "op;ms=1.3", "[drift]\nfail = 'never'");
    project.cases("op;ms=1.35");
    CHECK(project.check().exits(0).status_of("op", "drift") == "worse");
  }
}

TEST_CASE("a change cannot loosen or drop its drift check unseen") {
  const Project project;
  drift_between(project, "op;ms=1\nfree;ms=1", "op;ms=1.05\nfree;ms=1.05",
                "[drift]\ntolerance = '6 %'\n[[rule]]\nmatch = 'free*'\ndrift_tolerance = '50%'");
  project.cases("op;ms=1.08\nfree;ms=1.08");
  SECTION("by its policy") {
    project.configure("[drift]\ntolerance = '90%'\nfail = 'never'");
    const Answer answer = project.check().exits(1);
    CHECK(answer.status_of("op", "drift") == "worse");
    CHECK(answer.status_of("free", "drift") == "same");
    CHECK_THAT(answer.out, has("drift: tolerance") && has("drift: fail"));
  }
  SECTION("by deleting the reference") {
    fs::remove(project.root / "baselines/reference.toml");
    const Answer answer = project.check().exits(0);
    CHECK(answer.status_of("op", "drift") == "accepted");
    CHECK_THAT(answer.find("reference", "drift")["detail"].asString(), has("dropped"));
  }
}

TEST_CASE("permission to be slower covers the drift that it causes") {
  const Project project;
  drift_between(project, "op;ms=1", "op;ms=1");
  project.cases("op;ms=1.3");
  const Json::Value drift = project.check().exits(1).find("op", "drift");
  CHECK(drift["status"] == "worse");
  CHECK_THAT(drift["next"][0]["command"].asString(), has("--slower op/manual_time --by 37%"));
  project.accept({"--slower", "op*", "--by", "40%", "--reason", "why"}).exits(0);
  CHECK(project.check().exits(0).status_of("op", "drift") == "accepted");
}

TEST_CASE("drift follows aliases and labels, and leaves out what the reference lacks") {
  const Project project;
  drift_between(project, "old;ms=1\nshape/0;label=a;ms=1\nshape/1;label=b;ms=2\ngone;ms=1",
                "new;ms=1.5\nshape/0;label=b;ms=2\nshape/1;label=a;ms=1.25\nlater;ms=1",
                "[[rule]]\nmatch = 'new*'\nalias = 'old*'\n"
                "[[rule]]\nmatch = 'shape/*'\nidentity = 'label'",
                {"--drop", "gone*"});
  const Answer answer = project.check().exits(0);
  CHECK(answer.find("new", "drift")["ratio"].asDouble() == Approx(1.5));
  CHECK(answer.find("shape/a", "drift")["ratio"].asDouble() == Approx(1.25));
  CHECK(answer.status_of("shape/b", "drift") == "same");
  CHECK(answer.report["checks"].size() == 7);
  CHECK_THAT(answer.out, has("1 benchmark that the reference lacks"));
}

TEST_CASE("a reference that does not build or run is said to, and fails nobody") {
  const Project project;
  std::string reason = "the reference does not build";
  SECTION("build") {
    project.write("flopgate.toml", "[build]\ncommands = ['false']\n" + kMainSuite);
  }
  SECTION("run") {
    project.configure();
    project.cases("op;ms=1;crash");
    reason = "it does not run at the reference";
  }
  project.commit();
  project.start("op;ms=1");
  project.accept({"--reference", "HEAD~1"}).exits(0);
  project.merge();
  project.write("README.md", "harmless");
  const Json::Value drift = project.check({"--strict"}).exits(0).find("op", "drift");
  CHECK(drift["status"] == "inconclusive");
  CHECK_THAT(drift["detail"].asString(), has(reason));
}

TEST_CASE("a reference that is missing is an error until it is moved") {
  const Project project;
  project.start("op;ms=1");
  project.write("baselines/reference.toml", "format = 1\ncommit = '" + std::string(40, 'a') + "'");
  project.merge();
  project.write("README.md", "harmless");
  const Answer answer = project.check().exits(2);
  CHECK_THAT(answer.err, has("flopgate fetch") && has("accept --reference"));
  CHECK(answer.status_of("op") == "same");

  CHECK_THAT(project.accept({"--reference", "nowhere"}).exits(2).err, has("no such commit"));
  project.commit();
  CHECK_THAT(project.accept({"--reference", "HEAD"}).exits(0).out, has("squash"));
  CHECK(project.check().exits(0).status_of("reference", "drift") == "accepted");
}
