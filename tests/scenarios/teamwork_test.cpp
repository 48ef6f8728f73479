// Branches that accept things side by side, renames, and drift after an accepted slowdown.
#include "scenarios/support/recorded.hpp"

namespace {

void on_own_branch(const Project& project, const std::string& name, const std::string& lines,
                   const Strings& accept) {
  project.shell("git checkout -q -b " + name + " main");
  project.cases(lines);
  project.accept(accept).exits(0);
  project.commit();
}

// As a user pastes it.
void run_step(const Project& project, const Json::Value& step) {
  project.shell("flopgate() { '" FLOPGATE "' \"$@\"; }; " +
                flopgate::replace_all(step["command"].asString(), "WHY", "it is intended"));
}

Strings slower(const std::string& glob, const std::string& by, const std::string& reason) {
  return {"--slower", glob, "--by", by, "--reason", reason};
}

}  // namespace

TEST_CASE("two branches that each accept a slowdown and add a benchmark merge") {
  const Project project;
  project.start("a;ms=1\nz;ms=1\nlast;ms=1");
  project.accept().exits(0);
  project.merge();
  on_own_branch(project, "one", "a;ms=2\nm1;ms=1;flops=1\nz;ms=1\nlast;ms=1",
                slower("a/*", "110%", "first"));
  on_own_branch(project, "two", "a;ms=1\nz;ms=1\nlast;ms=2\nm2;ms=1;flops=2",
                slower("last/*", "110%", "second"));
  project.shell("git merge -q -m both one");
  const Answer both = project.check().exits(0);
  CHECK(both.find("a")["detail"] == "allowed 110%: first");
  CHECK(both.find("last")["detail"] == "allowed 110%: second");
  CHECK_THAT(project.accept().exits(0).out, has("up to date"));
}

TEST_CASE("an accepted mapping merges with another branch's permission") {
  const Project project;
  const auto configure = [&](const std::string& column) {
    project.write("flopgate.toml",
                  "[[suite]]\nname = 's'\nharness = 'command'\ncommand = 'cat times.csv'\n"
                  "read = 'csv'\ncase = '{op}'\ntime = '{" +
                      column + "} us'\n");
  };
  configure("mean");
  project.write("times.csv", "op,mean,least\nadd,5,5\nmul,7,7\n");
  project.commit();
  project.shell("git checkout -q -b first");
  project.accept().exits(0);
  project.merge();
  project.shell("git checkout -q -b remapped main");
  configure("least");
  project.accept().exits(0);
  project.commit();
  project.shell("git checkout -q -b slower main");
  project.write("times.csv", "op,mean,least\nadd,5,5\nmul,9,9\n");
  project.accept(slower("mul", "40%", "exact now")).exits(0);
  project.commit();
  project.shell("git merge -q -m both remapped");
  const Answer both = project.check().exits(0);
  CHECK(both.status_of("add") == "accepted");
  CHECK_THAT(both.find("mul")["detail"].asString(), has("exact now"));
  CHECK_THAT(project.accept().exits(0).out, has("up to date"));
}

TEST_CASE("accept resolves a conflict in old baselines, and keeps both permissions") {
  const Project project;
  project.start("a;ms=1\nb;ms=1");
  for (const std::string name : {"a", "b"}) {
    project.shell("git checkout -q -b only-" + name + " main");
    project.write("baselines/accepted.toml", "format = 1\n\n[[slower]]\nmatch = \"" + name +
                                                 "/*\"\nby = \"110%\"\nreason = \"old\"\n");
    project.commit();
  }
  project.shell(std::string("! git -c merge.conflictStyle=") + GENERATE("merge", "diff3") +
                " merge only-a");
  project.cases("a;ms=2\nb;ms=2");
  CHECK_THAT(project.check().exits(2).err, has("merge conflict; run flopgate accept"));
  CHECK_THAT(project.accept().exits(0).out, has("baselines/accepted.toml"));
  project.commit();
  project.check().exits(0);
}

TEST_CASE("a rename is offered its alias, and is dropped only when that is asked for") {
  const Project project;
  project.start("sum/64;ms=1.28\nsum/512;ms=2\nother;ms=1");
  project.cases("reduce/64;ms=2.2\nreduce/512;ms=2\nother;ms=1");
  const Json::Value gone = project.check().exits(1).find("sum/64");
  CHECK_THAT(gone["detail"].asString(),
             has("may have become reduce/64/manual_time, which took 2.2 ms"));
  CHECK_THAT(project.accept().exits(2).err, has("alias = \"sum/*\"") && has("--drop 'sum/*'"));
  project.accept({"--filter", "sum/*"}).exits(2);
  CHECK(!fs::exists(project.root / "baselines"));
  SECTION("the alias keeps the comparison, and a permission for the old name follows it") {
    run_step(project, gone["next"][0]);
    CHECK(project.check().exits(1).status_of("reduce/64") == "worse");
    project.accept(slower("sum/64/*", "80%", "safer")).exits(0);
    CHECK(project.check().exits(0).status_of("reduce/64") == "accepted");
  }
  SECTION("or it is dropped") {
    run_step(project, gone["next"][1]);
    CHECK(project.check().exits(0).status_of("sum/64") == "accepted");
  }
}

TEST_CASE("an accepted slowdown is no drift, but what it did not use is not given away") {
  const Project project;
  project.start("op;ms=1\nits_neighbour;ms=1");
  project.accept({"--reference", "main"}).exits(0);
  project.merge();
  project.cases("op;ms=1.3\nits_neighbour;ms=1");
  CHECK_THAT(project.accept(slower("*", "100%", "WHY")).exits(2).err, has("say why"));
  project.accept(slower("*", "100%", "checks its input")).exits(0);
  CHECK_THAT(project.accept(slower("*", "100%", "checks its input")).out, has("up to date"));
  project.merge();
  const std::string accepted = project.id();

  project.cases("op;ms=1.36\nits_neighbour;ms=1.12");
  const Answer next = project.check({"--filter", "op*"}).exits(0);
  CHECK(next.find("op", "drift")["ratio"].asDouble() == Approx(1.36 / 1.3));
  CHECK_THAT(next.find("op", "drift")["detail"].asString(),
             has("+30.0% that was accepted: checks"));
  project.merge();
  const std::string crept = project.id();

  project.cases("op;ms=1.41\nits_neighbour;ms=1.16");
  const Json::Value drift = project.check().exits(1).find("its_neighbour", "drift");
  run_step(project, drift["next"][0]);  // records the commits since the reference
  const Answer named = project.check({"--filter", "its*"}).exits(1);
  REQUIRE(named.find("its_neighbour", "drift")["commits"].size() == 1);
  CHECK_THAT(named.markdown, has("**drift worse, this change +3.6%") && has("+12.0% in " + crept));

  run_step(project, drift["next"][2]);  // moves the reference for it alone
  CHECK(project.check().exits(0).status_of("its_neighbour", "drift") == "accepted");
  project.merge();
  project.cases("op;ms=1.46\nits_neighbour;ms=1.2");
  const Answer later = project.check().exits(1);
  CHECK(later.find("its_neighbour", "drift")["ratio"].asDouble() == Approx(1.2 / 1.12));
  CHECK(later.status_of("op", "drift") == "worse");
}

TEST_CASE("history and bisect show what was accepted, and bisect goes on to the next cause") {
  const Project project;
  project.start("op;ms=1");
  const std::string good = project.id();
  const std::string accepted = commit_cases(project, "op;ms=1.5");
  project.accept(slower("op*", "60%", "checks its input")).exits(0);
  project.merge();
  const std::string unseen = commit_cases(project, "op;ms=1.65");

  const Json::Value found = json_of(project, {"bisect", "--good", good});
  CHECK(found["culprit"] == unseen);
  REQUIRE(found["causes"].size() == 2);
  CHECK(found["causes"][0]["commit"] == accepted);
  CHECK(found["causes"][0]["accepted"] == "allowed 60%: checks its input");

  project.flopgate({"record", good + ".."}).exits(0);
  CHECK_THAT(records_on(project)[0]["toolchain"][0].asString(), has("GCC") || has("clang"));
  const Json::Value changes = json_of(project, {"history"})["benchmarks"][0]["changes"];
  CHECK(changes[0]["accepted"] == "allowed 60%: checks its input");
  CHECK(!changes[1].isMember("accepted"));
}

TEST_CASE("two changes that accept the same slowdown are each allowed it, also as drift") {
  const Project project;
  project.start("op;ms=1");
  project.accept({"--reference", "main"}).exits(0);
  project.merge();
  on_own_branch(project, "one", "op;ms=1.3", slower("op*", "37%", "first"));
  on_own_branch(project, "two", "op;ms=1.3", slower("op*", "37%", "second"));
  project.shell("git merge -q -m both one");
  project.cases("op;ms=1.69");
  CHECK(project.check().exits(0).status_of("op") == "accepted");
  project.merge();
  project.cases("op;ms=1.74");
  CHECK(project.check().exits(0).find("op", "drift")["ratio"].asDouble() == Approx(1.74 / 1.69));
}

TEST_CASE("drift gives nothing to what an earlier permission matched and did not slow") {
  const Project project;
  project.start("a;ms=1\nb;ms=1");
  const std::string first = project.id();
  project.cases("a;ms=2\nb;ms=1");
  Strings accept = slower("*", "110%", "only a");
  if (GENERATE(false, true)) accept.insert(accept.end(), {"--filter", "a*"});
  project.accept(accept).exits(0);
  project.merge();
  project.accept({"--reference", first}).exits(0);
  project.merge();
  project.cases("a;ms=2\nb;ms=1.04");
  CHECK(project.check().exits(0).find("b", "drift")["ratio"].asDouble() == Approx(1.04));
}

TEST_CASE("new baselines are not lost to an ordinary line of .gitignore") {
  const Project project;
  project.write(".gitignore", "benchmarks/\n");
  project.start("a;ms=1");
  project.accept().exits(0);
  project.merge();
  project.cases("a;ms=1\nb;ms=1;flops=8");
  project.accept().exits(0);
  project.commit();
  CHECK_THAT(project.shell("git ls-files baselines"), has("baselines/benchmarks/b"));
}

TEST_CASE("a reference at the tip of main gets no warning, and one in conflict a remedy") {
  const Project project;
  project.start("a;ms=1");
  project.write("notes", "");
  project.merge();
  project.shell("git checkout -q main");
  const Answer accepted = project.accept({"--reference", "main"}).exits(0);
  CHECK_THAT(accepted.out + accepted.err, !has("safer"));
  project.write("baselines/reference.toml", "<<<<<<< a\n=======\n>>>>>>> b\n");
  CHECK_THAT(project.accept().exits(2).err, has("delete it, and run: flopgate accept --reference"));
}

TEST_CASE("a filter on a benchmark's new name finds what happened under its old one") {
  const Project project;
  project.start("a;ms=1");
  const std::string good = project.id();
  const std::string slowed = commit_cases(project, "a;ms=1.3");
  project.configure("[[rule]]\nmatch = 'z/*'\nalias = 'a/*'");
  commit_cases(project, "z;ms=1.3");
  CHECK(json_of(project, {"bisect", "--good", good, "--filter", "z*"})["culprit"] == slowed);
  project.flopgate({"record", good + ".."}).exits(0);
  CHECK(json_of(project, {"history", "--filter", "z*"})["benchmarks"][0]["changes"].size() == 1);
}
