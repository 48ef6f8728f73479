// A team's past, from Google Benchmark files.
#include "scenarios/support/recorded.hpp"
#include "support/random.hpp"

namespace {

Strings empty_commits(const Project& project, int count) {
  project.shell(
      fmt::format("for i in $(seq {}); do git commit -qm '<b>|@x' --allow-empty; done", count));
  return flopgate::split(project.shell("git rev-list --reverse HEAD"), '\n');
}

}  // namespace

TEST_CASE("import: a folder's step and FLOPs are found, and its new machine is no change") {
  const int runners = GENERATE(0, 1);  // a named host, or a new name in every job
  const Project project;
  const Strings ids = empty_commits(project, 60);
  Random random(3);
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const bool is_new = i >= 40;
    const double time = (i >= 20 ? 115 : 100) * (is_new ? 1.3 : 1) * (1 + 0.02 * random.normal());
    const std::string host = runners == 1 ? fmt::format("job{}", i) : (is_new ? "new" : "old");
    flopgate::write_file(
        project.outside("past") / (ids[i].substr(0, 12) + (i % 2 == 0 ? ".json" : "/bench.JSON")),
        "\xef\xbb\xbf" + result_file(time, host, runners == 1 && is_new ? 4 : 8, i >= 10 ? 7 : 5));
  }
  const Strings import = {"record", "--import", project.outside("past")};
  project.flopgate(import).exits(0);
  CHECK_THAT(project.flopgate(import).exits(0).out, has("60 had them already"));

  const Json::Value history = json_of(project, {"history"});
  CHECK(history["machines"].size() == 2);
  const Json::Value& gemm = history["benchmarks"][0];
  REQUIRE(gemm["changes"].size() == 1);
  CHECK(gemm["changes"][0]["commit"] == ids[20]);
  CHECK(gemm["changes"][0]["ratio"].asDouble() == Approx(1.15).margin(0.03));
  CHECK(gemm["points"]["adjusted"][39].asDouble() == Approx(115e3 * 1.3).epsilon(0.08));
  REQUIRE(gemm["count_changes"].size() == 1);
  CHECK(gemm["count_changes"][0]["commit"] == ids[10]);

  CHECK(json_of(project, {"history", ids[25] + ".."})["benchmarks"][0]["changes"].empty());
  CHECK_THAT(project.flopgate({"history", "--markdown", "-"}).exits(0).out, has("`<b>\\|@x`"));
  CHECK_THAT(project.flopgate({"history", "--junit", "-"}).exits(0).out,
             has("gemm") && !has("<b>"));
  CHECK_THAT(project.flopgate({"history", "--filter", "gem"}).exits(2).err, has("nearest is gemm"));
}

TEST_CASE("import: a real file and what is measured later make one series") {
  const Project project;
  project.configure();
  commit_cases(project, "gemm;ms=1");
  project.shell("'" SCRIPTED_BENCH "' --benchmark_min_time=0.01 --benchmark_out=../past.json 2>&1");
  project.commit();
  project.flopgate({"record", "HEAD^", "--import", "../past.json", "--machine", "lab"}).exits(0);
  project.flopgate({"record"}).exits(0);
  const Json::Value history = json_of(project, {"history"});
  CHECK(history["machines"][0] == "lab");
  REQUIRE(history["benchmarks"].size() == 1);
  CHECK(history["benchmarks"][0]["points"]["time"].size() == 2);
}

TEST_CASE("import: one bad file is named, and nothing is stored") {
  const Project project;
  const Strings ids = empty_commits(project, 2);
  const fs::path past = project.outside("past");
  flopgate::write_file(past / (ids[0] + ".json"), result_file(1));
  const auto refusal = [&](const std::string& name, const std::string& text) {
    flopgate::write_file(past / name, text);
    std::string message = project.flopgate({"record", "--import", past}).exits(2).err;
    fs::remove(past / name);
    return message;
  };
  CHECK_THAT(refusal(ids[1] + ".json", result_file(1).substr(0, 90)),
             has(ids[1]) && has("cut off"));
  CHECK_THAT(refusal("monday.json", result_file(1)), has("no commit 'monday'"));
  CHECK_THAT(project.flopgate({"record", "--import", past / (ids[0] + ".json")}).exits(2).err,
             has("name the one commit"));
  CHECK_THAT(project.flopgate({"record", "--import", "psat/"}).exits(2).err, has("no such file"));
  CHECK(project.shell("git for-each-ref refs/notes").empty());
}

TEST_CASE("import: files name their commit and compiler, and an import can be replaced or undone") {
  const Project project;
  const Strings ids = empty_commits(project, 20);
  const fs::path past = project.outside("past");
  const auto write = [&](std::size_t i, const std::string& commit) {
    const std::string context = fmt::format(
        R"("GIT_COMMIT_HASH": "{:.7}", "APP_COMPILER_CLANG": {}, "Threads": 4, "host_name")",
        commit, i < 10 ? 14 : 18);
    flopgate::write_file(
        past / "clang" / fmt::format("run{}.json", i),
        flopgate::replace_all(result_file(i < 10 ? 100 : 150), R"("host_name")", context));
  };
  for (std::size_t i = 0; i < ids.size(); ++i) write(i, ids[i]);
  write(20, "0000000");
  const auto import = [&](Strings more) {
    more.insert(more.begin(), {"record", "--import", past});
    return project.flopgate(more);
  };
  CHECK_THAT(import({}).exits(2).err, has("no commit '0000000'") && has("--skip-bad"));
  CHECK_THAT(import({"--skip-bad", "--context", "thread"}).exits(2).err,
             has("no file's context has"));
  const std::string said = import({"--skip-bad"}).exits(0).out;
  CHECK_THAT(said, has("imported 20 files") && has("run20.json"));
  CHECK_THAT(project.flopgate({"history"}).exits(0).out,
             has("No change") && has("CLANG=14 to APP_COMPILER_CLANG=18"));

  put_note(project, "HEAD",
           note_on(project) + R"({"format":1,"id":"1","machine":"m","benchmarks":[]})");
  const std::string again =
      import({"--skip-bad", "--replace", "--context", "threads"}).exits(0).out;
  CHECK_THAT(again, has("in place of 20 records"));
  CHECK(records_on(project).at(1)["toolchain"][1] == "Threads=4");

  const auto undo = [&](const std::string& out) {
    return project.flopgate({"record", "--undo-import", out.substr(out.rfind(' ') + 1, 8)});
  };
  CHECK_THAT(undo(said).exits(2).err, has("the imports are"));
  CHECK_THAT(undo(again).exits(0).out, has("removed 20 imported records"));
  CHECK(records_on(project).size() == 1);
  CHECK(note_on(project, "HEAD^").empty());

  import({"--skip-bad", "--machine", "one"}).exits(0);
  import({"--skip-bad", "--machine", "another", "--replace"}).exits(0);
  CHECK(records_on(project, "HEAD^").size() == 2);
}

TEST_CASE("import: what was undone stays so when notes are merged") {
  Project project;
  project.commit();
  project.write("a.json", result_file(1));
  project.write("b.json", result_file(2));
  project.shell(
      "git clone -q --bare . ../remote; git remote add origin ../remote; git clone -q ../remote "
      "../other");
  project.flopgate({"record", "HEAD", "--import", "a.json"}).exits(0);
  project.flopgate({"notes", "push"}).exits(0);
  project.flopgate({"record", "--undo-import", "all"}).exits(0);
  const fs::path own = std::exchange(project.root, project.outside("other"));
  project.flopgate({"notes", "fetch"}).exits(0);
  project.flopgate({"record", "HEAD", "--import", own / "b.json"}).exits(0);
  project.flopgate({"notes", "push"}).exits(0);
  project.root = own;
  project.flopgate({"notes", "push"}).exits(0);
  REQUIRE(records_on(project).size() == 1);
  CHECK(records_on(project)[0]["benchmarks"][0]["ns"] == 2000);
}
