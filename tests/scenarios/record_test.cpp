// flopgate record. Manual times make the figures exact.
#include <thread>

#include "scenarios/support/hosted.hpp"
#include "scenarios/support/recorded.hpp"

TEST_CASE("record: a range, past a broken commit, into a history of times and FLOPs") {
  const Project project;
  configure_breakable(project);
  const std::string root = commit_cases(project, "gemm;ms=1;flops=100");
  const std::string same = commit_cases(project, "gemm;ms=1;flops=100\n");
  const std::string broken = commit_cases(project, "broken");
  const std::string slow = commit_cases(project, "gemm;ms=1.2;flops=100");
  const std::string more = commit_cases(project, "gemm;ms=1.2;flops=200");
  project.cases("uncommitted;crash");

  CHECK_THAT(project.flopgate({"history"}).exits(2).err, has("has no record"));
  CHECK_THAT(project.flopgate({"record", root + "..HEAD"}).exits(0).out, has("does not build"));
  CHECK(note_on(project, root).empty());
  CHECK_THAT(records_on(project, broken).at(0)["failure"].asString(),
             has("does not build") && !has("/"));
  const Json::Value record = records_on(project, slow).at(0);
  CHECK(record["base"] == same);
  CHECK_THAT(record["machine"].asString(), has("core"));
  const Json::Value& gemm = record["benchmarks"][0];
  CHECK(gemm["ns"].asDouble() == Approx(1.2e6));
  CHECK(gemm["ratio"].asDouble() == Approx(1.2));
  CHECK(gemm["interval"][0].asDouble() == Approx(1.2));
  CHECK(gemm["claimed_flops"]["count"] == "100");

  const Json::Value series = json_of(project, {"history"})["benchmarks"][0];
  REQUIRE(series["changes"].size() == 1);
  CHECK(series["changes"][0]["commit"] == slow);
  CHECK(series["changes"][0]["first"] == broken);
  CHECK(series["changes"][0]["ratio"].asDouble() == Approx(1.2));
  CHECK(series["changes"][0]["confidence"].asDouble() > 0.99);
  REQUIRE(series["count_changes"].size() == 1);
  CHECK(series["count_changes"][0]["commit"] == more);
  CHECK(series["count_changes"][0]["after"] == "200");
  CHECK_THAT(project.flopgate({"history"}).exits(0).out,
             has("+20.0%") && has("100 -> 200") && has(slow.substr(0, 10)));

  const std::string notes = project.id("refs/notes/flopgate");
  CHECK_THAT(project.flopgate({"record", root + ".."}).exits(0).out, has("4 commits had a record"));
  CHECK(project.id("refs/notes/flopgate") == notes);
  project.flopgate({"record", "HEAD^..", "--again"}).exits(0);
  CHECK(records_on(project).size() == 2);
  CHECK(json_of(project, {"history"})["benchmarks"][0]["count_changes"].size() == 1);
  CHECK(project.read("cases.txt") == "uncommitted;crash\n");
}

TEST_CASE("record: a killed run keeps what it stored, and the next one resumes") {
  const Project project;
  const fs::path reached = project.outside("reached");
  project.configure();
  commit_cases(project, "a;ms=1");
  const std::string first = commit_cases(project, "a;ms=2");
  commit_cases(project, "a;ms=2\nb;hang;if_env=HANG;touch=" + reached.string());
  flopgate::Command command = project.command({"record", "HEAD~2..HEAD"});
  command.environment["HANG"] = "1";
  {
    const flopgate::Process killed(command);
    for (const flopgate::Stopwatch waited; !fs::exists(reached) && waited.seconds() < 300;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }
  const std::string stored = note_on(project, first);
  CHECK(records_on(project, first).size() == 1);
  CHECK(note_on(project).empty());

  project.write(".git/refs/notes/flopgate.lock", "");  // as a git that was killed leaves it
  project.flopgate({"record", "HEAD~2..HEAD"}).exits(0);
  CHECK(note_on(project, first) == stored);
  CHECK(records_on(project).size() == 1);
}

TEST_CASE("record: today's config serves older commits, and a rename keeps its past") {
  const Project project;
  const std::string root = commit_cases(project, "old;ms=1");
  project.configure("[[rule]]\nmatch = 'new*'\nalias = 'old*'");
  commit_cases(project, "new;ms=1");
  CHECK_THAT(project.flopgate({"record", root}).exits(0).out, has("no parent"));
  CHECK(!records_on(project, root).at(0)["benchmarks"][0].isMember("ratio"));
  project.flopgate({"record"}).exits(0);

  const Json::Value all = json_of(project, {"history", "--filter", "*"})["benchmarks"];
  REQUIRE(all.size() == 1);
  CHECK(all[0]["name"] == "new/manual_time");
  CHECK(all[0]["points"]["time"].size() == 2);
}

TEST_CASE("record: no config, or a mistyped range or filter, is an error and stores nothing") {
  const Project project;
  project.commit();
  CHECK_THAT(project.flopgate({"record"}).exits(2).err, has("flopgate init"));
  project.configure();
  commit_cases(project, "gemm;ms=1");
  CHECK_THAT(project.flopgate({"record", "HEAD~3..HEAD"}).exits(2).err, has("no commit 'HEAD~3'"));
  CHECK_THAT(project.flopgate({"record", "HEAD...HEAD"}).exits(2).err, has("A..B"));
  CHECK_THAT(project.flopgate({"record", "--filter", "gem"}).exits(2).err, has("the nearest is"));
  CHECK(project.shell("git for-each-ref refs/notes").empty());
}

TEST_CASE("record: a private push is recorded at depth 1, and the next job has its trend") {
  Hosted hosted;
  hosted.server.is_private = true;
  hosted.fetch_options = "--filter=blob:none";
  hosted.author.configure();
  const std::string before = commit_cases(hosted.author, "a;ms=1");
  const std::string middle = commit_cases(hosted.author, "a;ms=1\n");
  const std::string tip = commit_cases(hosted.author, "a;ms=1\n\n");
  flopgate::write_file(hosted.job.outside("gitconfig"), "[user]\nuseConfigOnly = true\n");
  hosted.start("push", "refs/heads/main", tip, fmt::format(R"("before": "{}")", before));
  hosted.fetch().exits(0);
  hosted.job.flopgate({"record"}).exits(0);
  hosted.job.flopgate({"notes", "push"}).exits(2);
  flopgate::Command push = hosted.job.command({"notes", "push"});
  push.environment["GITHUB_TOKEN"] = GitServer::kToken;
  REQUIRE(flopgate::run(push).ok());

  hosted.author.shell("git fetch -q ../server/acme/project 'refs/notes/*:refs/notes/*'");
  CHECK(records_on(hosted.author, tip).at(0)["base"] == middle);
  CHECK(records_on(hosted.author, middle).at(0)["base"] == before);
  CHECK(note_on(hosted.author, before).empty());

  hosted.author.shell("git checkout -q -b change");
  hosted.commit("README.md", "harmless");
  hosted.pull_request("change");
  hosted.fetch().exits(0);
  CHECK(hosted.job.check().exits(0).find("a")["trend"].size() == 2);
}

TEST_CASE("record: a check shows the recorded trend, and no note changes its verdict") {
  const Project project;
  project.configure();
  for (const char* cases : {"a;ms=1", "a;ms=2", "a;ms=3"}) commit_cases(project, cases);
  project.flopgate({"record", "HEAD~2.."}).exits(0);
  project.write("README.md", "harmless");
  const Json::Value trend = project.check().exits(0).find("a")["trend"];
  REQUIRE(trend.size() == 2);
  CHECK(trend[1].asDouble() / trend[0].asDouble() == Approx(1.5));

  put_note(project, "HEAD", "{\"format\":1,");
  CHECK(project.check().exits(0).find("a")["trend"].size() == 1);
  project.write(".git/refs/notes/flopgate", project.shell("git rev-parse HEAD:cases.txt"));
  CHECK(!project.check().exits(0).find("a").isMember("trend"));
}

TEST_CASE("record: a gated counter is listed and bisected, and its floor is heeded") {
  const Project project;
  project.configure("[[rule]]\nmatch = '*'\ncounters.c = { direction = 'higher', floor = 0.5 }");
  const std::string root = commit_cases(project, "a;ms=1;counter.c=2.5");
  commit_cases(project, "a;ms=1;counter.c=2.25");
  const std::string lower = commit_cases(project, "a;ms=1;counter.c=0.75");
  commit_cases(project, "a;ms=2;counter.c=0.75");
  project.flopgate({"record", root + ".."}).exits(0);

  const Json::Value series = json_of(project, {"history", "--worse"})["benchmarks"][0];
  REQUIRE(series["count_changes"].size() == 1);
  CHECK(series["count_changes"][0]["commit"] == lower);
  CHECK(series["figures"][0]["value"][0] == 2.25);
  CHECK_THAT(project.flopgate({"history"}).exits(0).out,
             has("counter c  a") && has("2.25 -> 0.75"));

  const Json::Value found = json_of(project, {"bisect", "--good", root, "--metric", "counter"});
  CHECK(found["culprit"] == lower);
  CHECK(found["counter"] == "c");
}
