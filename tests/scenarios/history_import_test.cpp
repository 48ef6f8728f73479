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
