#include "harness/gbench/gbench.hpp"

#include "os/environment.hpp"
#include "support/catch.hpp"

using namespace flopgate;

namespace {

std::vector<Benchmark> read_rows(const Strings& rows) {
  std::string json = R"({"benchmarks": [)";
  for (const std::string& row : rows) {
    json += "{" + row + R"(, "real_time": 2, "cpu_time": 1, "time_unit": "us"},)";
  }
  json.back() = ']';
  return parse_results(json + "}", "f");
}

}  // namespace

TEST_CASE("without a family index a repeated repetition starts the next case") {
  const std::string name = R"("name": "op", "run_name": "op", "run_type": "iteration", )";
  const auto found =
      read_rows({name + R"("repetition_index": 0)", name + R"("repetition_index": 1)",
                 name + R"("repetition_index": 0)"});
  REQUIRE(found.size() == 2);
  CHECK(found[0].result.runs.size() == 2);
  CHECK(found[1].id.occurrence == 2);
  CHECK(found[1].result.runs[0].real_nanoseconds == 2000);
}

TEST_CASE("odd rows are read for what they are") {
  const auto found = read_rows(
      {R"("name": "running_mean", "skipped": 3, "a": NaN, "b": -Infinity, "c": 9007199254740992)",
       R"("name": "x_BigO", "run_name": "x", "run_type": "aggregate", "aggregate_name": "BigO")",
       R"("name": "bad", "error_occurred": true, "error_message": "wrong")",
       R"("name": "off", "skipped": true, "skip_message": "no device")", "\"name\": \"\x01\xff\""});
  REQUIRE(found.size() == 4);
  const auto& counters = found[0].result.runs.at(0).counters;
  CHECK(std::isnan(counters.at("a")));
  CHECK(counters.at("b") == -std::numeric_limits<double>::infinity());
  CHECK(counters.at("c") == 0x1p53);
  CHECK(found[0].ran());
  CHECK(found[1].result.outcome == Outcome::kErrored);
  CHECK(found[2].result.outcome == Outcome::kSkipped);
  CHECK(found[3].listed_name == "\x01\xff");
  CHECK(found[3].id.name == "\\x01\\xff");
}

TEST_CASE("a bad row is refused with its name, however long that is") {
  const std::string name(40, 'n');
  CHECK_THROWS_WITH(parse_results(R"({"benchmarks": [{"name": ")" + name + "\"}]}", "f"),
                    has(name));
}

TEST_CASE("a file cut off at any byte is refused") {
  const std::string json =
      R"({"context": {"a": [1]}, "benchmarks": [{"name": "op\n", "real_time": 1.5e+00, )"
      R"("cpu_time": 1, "time_unit": "ns", "x": -Infinity}]})";
  REQUIRE(parse_results(json, "f").size() == 1);
  for (std::size_t size = 0; size < json.size(); ++size) {
    REQUIRE_THROWS_WITH(parse_results(json.substr(0, size), "cut.json"), has("cut.json: "));
  }
}

TEST_CASE("real output of Google Benchmark 1.7.1 and 1.9.5 is read") {
  const auto corpus = environment_value("FLOPGATE_CORPUS");
  if (!corpus) {
    WARN("TEST SKIPPED: FLOPGATE_CORPUS is not set");
    return;
  }
  const std::string version = GENERATE("v1.7.1", "v1.9.5");
  std::map<std::string, Result> results;
  for (const Benchmark& benchmark :
       parse_results(read_file(*corpus + "/gbench-output/" + version + ".json"), version)) {
    REQUIRE(results.emplace(benchmark.id.name, benchmark.result).second);
  }
  CHECK(results.at("gemm/m:16/n:16/k:16/repeats:3").runs.size() == 3);
  CHECK(results.at("gemm/m:16/n:16/k:16/repeats:3").runs[0].counters.at("flops") == 8192);
  CHECK(results.at("device/manual_time").runs.at(0).real_nanoseconds == Approx(1e6));
  CHECK(results.at("summary_only/repeats:3").aggregate_real_time);
  CHECK(results.at("broken").outcome == Outcome::kErrored);
  CHECK(results.contains("running_mean"));
  CHECK(!results.contains("linear"));
  CHECK((results.at("parallel/real_time/threads:2").counter_version > 0) == (version == "v1.9.5"));
}

TEST_CASE("aggregates over fewer repetitions than were asked for are an error") {
  const std::string median =
      R"("name": "op_median", "run_name": "op", "run_type": "aggregate", "aggregate_name": "median", "repetitions": 5, )";
  CHECK(read_rows({median + R"("iterations": 5)"}).at(0).ran());
  CHECK_THAT(read_rows({median + R"("iterations": 3)"}).at(0).result.message, has("2 of its 5"));
}

TEST_CASE("memory totals over few iterations are scaled to the usual sixteen") {
  const auto found = read_rows(
      {R"("name": "op", "iterations": 4, "allocs_per_iter": 1, "total_allocated_bytes": 40)"});
  CHECK(found.at(0).result.runs.at(0).counters.at("total_allocated_bytes") == 160);
}

TEST_CASE("a threaded time before 1.9.0 is scaled to what later versions report") {
  const auto scale_in = [](const std::string& context) {
    const std::string row =
        R"({"name": "op", "threads": 2, "real_time": 2, "cpu_time": 1, "time_unit": "us"})";
    return parse_results(R"({"context": {)" + context + R"(}, "benchmarks": [)" + row + "]}", "f")
        .at(0)
        .result.time_scale;
  };
  CHECK(scale_in("") == 2);
  CHECK(scale_in(R"("library_version": "v1.9.0")") == 1);
}
