// Catch2, criterion and nvbench, with the manual's recipes; and init on other build systems.
#include "scenarios/support/cmake_sample.hpp"
#include "scenarios/support/kernel_project.hpp"
#include "scenarios/support/recipes.hpp"

TEST_CASE("real Catch2 benchmarks are gated and compared, and a failed assertion is an error") {
  Project project;
  // Catch2 spends seconds on its clock in each launch, and a busy machine stretches that.
  const bool probes = flopgate::environment_value("FLOPGATE_SLOW_TESTS") && can_trace();
  if (probes) project.environment.erase("FLOPGATE_PROFILE");
  const std::string name = "counting, [slowly]/up/<all>";
  project.write("steps", "100000");
  start_with(project, "[build]\ncommands = [\"cp '" CATCH_BENCH "' {build}/tests\"]\n" +
                          recipe("catch") + "args = ['--rng-seed', '1']\n" + kFewPairs +
                          (probes ? "memory_tolerance = '0%'" : ""));
  project.write("steps", "2000000");
  const Answer answer = project.check().exits(1);
  CHECK(answer.status_of(name) == "worse");
  if (probes) {
    CHECK_THAT(answer.find(name)["causes"][0]["function"].asString(), has("count_to"));
    CHECK(answer.find(name, "allocated_bytes")["head"] == "100");
    CHECK(answer.status_of(name, "peak_memory") == "same");
  }
  project.shell(
      "'" CATCH_BENCH
      "' '[!benchmark]' -r xml -o ../a.xml --benchmark-samples 2 --benchmark-no-analysis");
  CHECK(
      project.judge("compare", {"../a.xml", "../a.xml"}).exits(0).find(name)["ratio"].asDouble() ==
      1.0);
  project.write("steps", "0");
  CHECK_THAT(project.check().exits(2).err, has("an assertion of its test case fails"));
}

TEST_CASE("criterion's results come from a fresh folder, by their full names") {
  const Project project;
  const auto write_stub = [&](const std::string& time) {
    write_script(project, "sum",
                 R"(case "$*" in
  *0.02*) exit 1 ;;
  '--bench --list') echo 'sum/a+b: bench' ;;
  --bench*'^sum/a\+b$') [ -n ')" +
                     time + R"(' ] || exit 0
    mkdir -p "$CRITERION_HOME/sum/a_b/new"; cd "$CRITERION_HOME/sum/a_b/new"
    echo '{"full_id": "sum/a+b"}' > benchmark.json
    echo '{"iters": [1.0, 2.0], "times": [)" +
                     time + R"(]}' > sample.json ;;
esac)");
  };
  write_stub("10, 20");
  start_with(project, "[[suite]]\nname = 'rust'\nharness = 'criterion'\nexecutable = 'sum'\n");
  write_stub("20, 40");
  CHECK(project.check().exits(1).find("sum/a+b")["head"].asDouble() == 20.0);
  project.shell("CRITERION_HOME=../home ./sum --bench '^sum/a\\+b$'");
  CHECK(project.judge("compare", {"../home", "../home"}).exits(0).find("sum/a+b")["samples"] == 2);
  write_stub("");
  CHECK_THAT(project.check().exits(2).err, has("gave no result for it"));
}

TEST_CASE("init finds the real criterion, and it is gated") {
  if (!flopgate::environment_value("FLOPGATE_SLOW_TESTS") ||
      !fs::exists("/usr/share/cargo/registry")) {
    WARN(
        "TEST SKIPPED: it compiles for minutes; install librust-criterion-dev, and set "
        "FLOPGATE_SLOW_TESTS=1");
    return;
  }
  const ProfiledProject project;
  project.write(".cargo/config.toml",
                "[source.crates-io]\nreplace-with = 'debian'\n[source.debian]\ndirectory = "
                "'/usr/share/cargo/registry'\n");
  project.write("Cargo.toml",
                "[package]\nname = 'a'\nversion = '0.1.0'\nedition = "
                "'2021'\n[dev-dependencies]\ncriterion = '*'\n"
                "[[bench]]\nname = 'sum'\nharness = false\n[profile.bench]\nopt-level = 0\n");
  project.write("src/lib.rs", "");
  const auto write_bench = [&](const std::string& steps) {
    project.write("benches/sum.rs",
                  "fn sum(c: &mut criterion::Criterion) { c.bench_function(\"sum (all)\", |b| "
                  "b.iter(|| vec![7u8; 100].len() as u64 + (0.." +
                      steps +
                      "u64).sum::<u64>())); }\ncriterion::criterion_group!(all, "
                      "sum);\ncriterion::criterion_main!(all);\n");
  };
  write_bench("1000");
  project.commit();
  project.flopgate({"init"}).exits(0);
  start_with(project, "[build]\ncommands = ['cargo bench --no-run --target-dir {build}']\n" +
                          recipe("rust") + "[[rule]]\nmatch = '*'\nmemory_tolerance = '0%'");
  write_bench("5000");
  const Answer answer = project.check().exits(1);
  CHECK(answer.status_of("sum (all)") == "worse");
  CHECK(answer.find("sum (all)", "allocated_bytes")["head"] == "100");
  CHECK_THAT(answer.find("sum (all)")["causes"][0]["function"].asString(), has("sum::sum"));
}

TEST_CASE("nvbench's states are listed and selected, and its exception is no skip") {
  const Project project;
  const auto write_stub = [&](const std::string& state) {
    write_script(
        project, "stub",
        R"(if [ "$1" = --jsonlist-benches ]; then echo '{"benchmarks": [{"name": "copy", "axes": [
  {"name": "N", "type": "int64", "flags": "pow2", "values": [{"input_string": "10", "value": 1024}]},
  {"name": "T", "type": "type", "flags": "", "values": [{"input_string": "F32"}]}]}]}'; exit; fi
case "$*" in *'-d 0 '*'-b copy -a T=F32 -a N[pow2]=10') ;; *) exit 1 ;; esac
echo '{"meta": {"version": {"nvbench": {}}}, "benchmarks": [{"name": "copy", "states": [{"axis_values": [
  {"name": "T", "type": "string", "value": "F32"}, {"name": "N", "type": "int64", "value": "1024"}], )" +
            state + R"(}]}]}' > "$2")");
  };
  const auto lasting = [](const std::string& seconds) {
    return R"("summaries": [{"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "type": "float64", "value": ")" +
           seconds + R"("}]}], "is_skipped": false)";
  };
  write_stub(lasting("1e-05"));
  start_with(project, "[build]\ncommands = ['cp stub {build}/copy_bench']\n" + recipe("gpu"));
  write_stub(lasting("1.2e-05"));
  CHECK(project.check().exits(1).find("copy/T:F32/N:1024")["ratio"].asDouble() == Approx(1.2));
  project.shell("./stub --json ../a.json -d 0 -b copy -a T=F32 -a 'N[pow2]=10'");
  project.flopgate({"record", "--import", "../a.json", "HEAD"}).exits(0);
  CHECK_THAT(project.flopgate({"history", "--json", "-"}).exits(0).out, has("copy/T:F32/N:1024"));
  write_stub(R"("is_skipped": true, "skip_reason": "Unexpected error: bad launch")");
  CHECK_THAT(project.check().exits(2).err, has("reported an error: Unexpected error"));
}

TEST_CASE("init finds a Meson project's benchmarks behind an option") {
  if (!can_run("meson")) return;
  const Project project;
  project.write("meson_options.txt", "option('benchmarks', type: 'boolean', value: false)\n");
  project.write("meson.build",
                "project('a', 'cpp')\nif get_option('benchmarks')\n"
                "executable('good', 'good.cpp', dependencies: dependency('benchmark'))\nendif\n");
  project.write("good.cpp", sample_benchmark(""));
  project.commit();
  CHECK_THAT(project.flopgate({"init"}).exits(0).out, has("found  good"));
  CHECK(project.check().exits(0).status_of("sum") == "same");
}

TEST_CASE("init finds Bazel's targets, and Catch2's benchmarks in a CMake project") {
  Project project;
  project.write("b/sum.cc",
                "#include <catch2/catch.hpp>\n#error only its text counts\nBENCHMARK(\"sum\")\n");
  SECTION("Bazel") {
    project.write("MODULE.bazel", "");
    project.write("b/BUILD",
                  "cc_library(name = \"lib\", srcs = [\"sum.cc\"])\ncc_binary(\n  name = "
                  "\"sum\",\n  copts = select({}),\n  srcs = [\"sum.cc\"],\n)\n");
    project.environment["PATH"] = "/usr/bin:/bin";
    project.flopgate({"init"}).exits(2);
    CHECK_THAT(project.read("flopgate.toml"),
               has(" //b:sum\"") && has("{build}/bin/b/sum") && !has(":lib"));
  }
  SECTION("CMake") {
    project.write("CMakeLists.txt", kSampleProject + "add_executable(sum b/sum.cc)\n");
    project.flopgate({"init"}).exits(2);
  }
  CHECK_THAT(project.read("flopgate.toml"), has("harness = \"catch2\""));
  CHECK_THAT(project.read(".github/workflows/flopgate.yml"), has("catch2") && !has("libbenchmark"));
}
