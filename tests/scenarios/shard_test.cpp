// One check, split over several jobs.
#include <fmt/format.h>

#include <set>

#include "scenarios/support/project.hpp"

namespace {

Answer check_shard(const Project& project, int index, int count, Strings arguments = {}) {
  arguments.insert(arguments.end(), {"--shard", fmt::format("{}/{}", index, count)});
  Answer answer = project.check(arguments);
  fs::copy(project.outside("report.json"), project.outside(fmt::format("shard{}.json", index)));
  return answer;
}

Answer join_shards(const Project& project, int count) {
  Strings files;
  for (int i = 1; i <= count; ++i) files.push_back(project.outside(fmt::format("shard{}.json", i)));
  return project.judge("report", files);
}

std::multiset<std::string> findings_of(const Answer& answer) {
  std::multiset<std::string> findings;
  for (const Json::Value& check : answer.report["checks"]) {
    findings.insert(fmt::format("{} {} {}", check["name"].asString(), check["metric"].asString(),
                                check["status"].asString()));
  }
  return findings;
}

}  // namespace

TEST_CASE("the shards of a check join to the check itself") {
  const Project project;
  const std::string policy =
      "[[rule]]\nmatch = 'new*'\nalias = 'old*'\n[[rule]]\nmatch = 'shape/*'\nidentity = 'label'\n"
      "[[model]]\nname = 'scout'\nconfig = 'model.json'\nseq = [8, 16]";
  fs::copy(EXAMPLES "/llama4-scout/config.json", project.root / "model.json");
  project.start("a;ms=1\nold;ms=1\ngone;ms=1\nshape/0;label=x;ms=1\nshape/1;label=y;ms=2", policy);
  project.accept().exits(0);
  project.merge();
  project.accept({"--reference", "main"}).exits(0);
  project.cases("a;ms=2\nnew;ms=1\nadded;ms=1\nshape/0;label=y;ms=2\nshape/1;label=x;ms=1");

  for (int i = 1; i <= 3; ++i) CHECK(check_shard(project, i, 3).status != 2);
  const Answer joined = join_shards(project, 3).exits(1);
  CHECK(joined.status_of("gone") == "removed");
  CHECK(findings_of(joined) == findings_of(project.check()));
}

TEST_CASE("jobs whose machines list different benchmarks check the common ones once") {
  Project project;
  project.start("a;ms=1;if_env=WIDE\nb;ms=1\nc;ms=1;if_env=WIDE\nd;ms=1\ne;ms=1");
  project.write("README.md", "harmless");
  check_shard(project, 1, 2).exits(0);
  project.environment["WIDE"] = "1";
  check_shard(project, 2, 2).exits(0);
  const Answer joined = join_shards(project, 2).exits(0);
  for (const char* name : {"b", "d", "e"}) CHECK(joined.status_of(name) == "same");
}

TEST_CASE("a shard may be empty, but not all of them") {
  const Project project;
  const bool compares = GENERATE(true, false);
  project.start("shape/0;label=x;ms=1", "[[rule]]\nmatch = 'shape/*'\nidentity = 'label'");
  project.cases(compares ? "shape/0;label=x;ms=1\nb;ms=1"
                         : "shape/0;label=x;ms=1\nshape/1;label=y");
  for (int i = 1; i <= 2; ++i) {
    check_shard(project, i, 2, {"--filter", compares ? "shape/x*" : "shape/y*"}).exits(0);
  }
  join_shards(project, 2).exits(compares ? 0 : 2);
}

TEST_CASE("a shard takes more samples to fail, as it has only its part of the false alarms") {
  const Project project;
  project.start("op;ms=1");
  project.accept().exits(0);
  project.cases("op;ms=2");
  const Json::Value alone = project.check().exits(1).find("op");
  const Json::Value shard = check_shard(project, 1, 64).exits(1).find("op");
  CHECK(shard["samples"].asInt() > alone["samples"].asInt());
}
