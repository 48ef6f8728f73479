// Executed FLOPs and instructions.
#include "scenarios/support/kernel_project.hpp"

namespace {

constexpr const char* kTriangle = "flops = '75 * 75 * 76'\nexecuted = [1.0, 1.1]\n";

bool has_valgrind() {
  const bool has = flopgate::find_program("valgrind", flopgate::current_environment()).has_value();
  if (!has) WARN("TEST SKIPPED: it needs valgrind");
  return has;
}

// Time is not what these judge, unless their rule says so.
void count_with(const Project& project, const std::string& rule) {
  project.write("flopgate.toml",
                flopgate::replace_all(kCopyBench, SCRIPTED_BENCH, COUNTED_BENCH) + kMainSuite +
                    "[time]\ntolerance = '100000%'\n[[rule]]\nmatch = '*'\n" + rule);
}

// With no base, each case is counted once and none is timed.
Answer check_first_commit(const Project& project, const std::string& lines,
                          const std::string& rule = kTriangle) {
  count_with(project, rule);
  project.cases(lines);
  project.commit();
  return project.check();
}

void start_counting(const Project& project, const std::string& lines,
                    const std::string& rule = kTriangle) {
  count_with(project, rule);
  project.cases(lines);
  project.commit();
  project.shell("git checkout -q -b change");
}

std::string executed_by(const Answer& answer, const std::string& name) {
  UNSCOPED_INFO(answer.find(name, "executed_flops"));
  return answer.find(name, "executed_flops")["head"].asString();
}

}  // namespace

TEST_CASE("a triangular product executes 427,500 FLOPs however it is compiled") {
  if (!can_trace()) return;
  const Project project;
  const Answer answer = check_first_commit(project,
                                           "scalar;code=scalar\nsse\navx2;code=avx2\nfma;code="
                                           "fma\nlibrary;code=library\nopenmp;openmp")
                            .exits(0);
  double previous = 1e18;
  for (const char* name : {"scalar", "sse", "avx2"}) {
    CHECK(executed_by(answer, name) == "427500");
    const double instructions = std::stod(answer.find(name, "instructions")["head"].asString());
    CHECK(instructions < previous);  // or these would not be three kinds of code
    previous = instructions;
  }
  for (const char* name : {"fma", "library", "openmp"})
    CHECK(executed_by(answer, name) == "427500");
}

TEST_CASE("one iteration is counted however the loop is run") {
  if (!can_trace()) return;
  const Project project;
  const Answer answer =
      check_first_commit(
          project,
          "fixed;iterations=3;pause;openmp\nbatch;batch=4\nlong;min_time=0.05;repetitions=2\n"
          "two;threads=2;pause\nsame;rows=1\nsame;rows=2\n"
          "summed;repetitions=2;aggregates_only\nnested;threads=2;openmp",
          "executed = true")
          .exits(0);
  CHECK(executed_by(answer, "fixed/iterations:3") == "427500");
  CHECK(executed_by(answer, "batch") == "427500");
  CHECK(executed_by(answer, "long/min_time:0.050/repeats:2") == "427500");
  CHECK(executed_by(answer, "two/threads:2") == "855000");
  CHECK(executed_by(answer, "summed/repeats:2") == "427500");
  CHECK(executed_by(answer, "nested/threads:2") == "855000");
  Strings namesakes;
  for (const Json::Value& check : answer.report["checks"]) {
    if (check["name"] == "same" && check["metric"] == "executed_flops")
      namesakes.push_back(check["head"].asString());
  }
  CHECK(namesakes == Strings{"150", "450"});
}

TEST_CASE(
    "a product without its mask fails, though the base lacks it too or the head widens the range") {
  if (!can_trace()) return;
  const Project project;
  start_counting(project, "always;past_diagonal=75\nnow");
  project.cases("always;past_diagonal=75\nnow;past_diagonal=75");
  count_with(project, std::string(kTriangle) + "[[rule]]\nmatch = '*'\nexecuted = [1, 3]");
  CHECK_THAT(project.accept({"--filter", "now"}).exits(0).out, has("will still fail"));
  const Answer answer = project.check().exits(1);
  for (const char* name : {"always", "now"}) {
    CHECK(executed_by(answer, name) == "843750");
    CHECK(answer.status_of(name, "executed_flops") == "worse");
    CHECK(answer.find(name, "executed_flops")["expected"] == "427500");
  }
  CHECK_THAT(answer.find("now", "executed_flops")["functions"][0]["name"].asString(),
             has("sse_row"));
  for (const std::string& text : {answer.out, answer.markdown}) {
    CHECK_THAT(text, has("1.974 times the formula's 427500") && has("work is wasted") &&
                         has("sse_row") && has("correct the kernel or the formula") &&
                         has("[1, 3]"));
  }
}

TEST_CASE("a product that skips nearly everything fails, and lazy set-up fails nothing") {
  if (!can_trace()) return;
  const Project project;
  const Answer answer =
      check_first_commit(project, "skips;rows=2\nlazy;lazy;sleep_us=1000").exits(1);
  CHECK(answer.status_of("skips", "executed_flops") == "changed");
  CHECK_THAT(answer.out, has("work is left out"));
  CHECK(executed_by(answer, "lazy") == "427500");
}

TEST_CASE("a rise within the range fails until it is accepted, in that change alone") {
  if (!can_trace()) return;
  const Project project;
  start_counting(project, "op");
  project.cases("op;past_diagonal=1");
  const Answer risen = project.check().exits(1);
  CHECK(risen.status_of("op", "executed_flops") == "worse");
  CHECK(risen.status_of("op", "instructions") == "same");
  CHECK_THAT(risen.out, has("427500 -> 438600") && has("commit the result of: flopgate accept"));

  project.accept().exits(0);
  CHECK_THAT(project.shell("cat baselines/accepted/*"), has("from = \"427500\"\nto = \"438600\""));
  CHECK(project.check().exits(0).status_of("op", "executed_flops") == "accepted");
  project.merge();
  project.cases("op;past_diagonal=2");
  project.check().exits(1);
}

TEST_CASE("instructions are gated by their tolerance, and time that moves without them says so") {
  if (!can_trace()) return;
  const Project project;
  start_counting(project, "busy\nasleep",
                 "instruction_tolerance = '2%'\n[[rule]]\nmatch = 'asleep'\ntolerance = '50%'");
  project.cases("busy;bookkeeping=20000\nasleep;sleep_us=1000");
  const Answer answer = project.check().exits(1);
  CHECK(answer.status_of("busy", "instructions") == "worse");
  CHECK_THAT(answer.find("busy", "instructions")["functions"][0]["name"].asString(),
             has("bookkeeping"));
  CHECK(answer.status_of("asleep") == "worse");
  CHECK(answer.status_of("asleep", "instructions") == "same");
  CHECK_THAT(answer.find("asleep")["detail"].asString(), has("the instructions did not move"));
}

TEST_CASE("a count that does not repeat fails nothing by chance") {
  if (!can_trace()) return;
  const Project project;
  const Answer answer =
      check_first_commit(project, "op;varies=" + project.outside("launches").string()).exits(0);
  CHECK(answer.status_of("op", "executed_flops") == "inconclusive");
  CHECK_THAT(answer.out, has("does not repeat"));
}

TEST_CASE("workers of threads that pause cannot be counted") {
  if (!can_trace()) return;
  const Project project;
  CHECK_THAT(check_first_commit(project, "nested;threads=2;openmp;pause").exits(2).err,
             has("without Threads()"));
}

TEST_CASE("what valgrind cannot count is an error with its remedy, and never a zero") {
  if (!can_trace() || !has_valgrind()) return;
  const Project project;
  count_with(project, kTriangle);
  project.cases(
      "wide;code=avx512\njit;code=jit\nsummed;repetitions=2;aggregates_only\nnested;threads=2;"
      "openmp");
  project.commit();
  const Answer answer = check_without_ptrace(project).exits(2);
  for (const auto& [name, remedy] : {std::pair("wide", "-mno-avx512f"),
                                     {"jit", "JIT"},
                                     {"summed/repeats:2", "DisplayAggregatesOnly"},
                                     {"nested/threads:2", "without Threads()"}}) {
    const Json::Value check = answer.find(name, "executed_flops");
    CHECK(check["status"] == "error");
    CHECK(check["head"].isNull());
    CHECK_THAT(check["detail"].asString(), has(remedy));
  }
}

TEST_CASE("a program without the symbols of its timed loop cannot be counted") {
  if (!can_trace()) return;
  const Project project;
  project.write("bench", R"(#!/bin/sh
for argument; do case $argument in
  --benchmark_filter=.) echo op ;;
  --benchmark_out=*) echo '{"benchmarks": [{"name": "op", "iterations": 1, "real_time": 1,
    "cpu_time": 1, "time_unit": "ms"}]}' > "${argument#*=}" ;;
esac; done
)");
  project.write(
      "flopgate.toml",
      "[[suite]]\nname = 'a'\nexecutable = 'bench'\n[[rule]]\nmatch = '*'\nexecuted = true");
  project.shell("chmod +x bench");
  project.commit();
  CHECK_THAT(project.check().exits(2).err, has("do not strip"));
}

TEST_CASE("without a formula or a way to count, a count is an error and nothing is accepted") {
  if (!can_trace()) return;
  const Project project;
  CHECK_THAT(check_first_commit(project, "op", "executed = [1, 2]").exits(2).err,
             has("needs a formula"));
  CHECK_THAT(project.accept().exits(2).err, has("nothing was accepted") && has("needs a formula"));
  project.write("flopgate.toml", flopgate::replace_all(project.read("flopgate.toml"), "[time]",
                                                       "env.PATH = '/nowhere'\n[time]"));
  CHECK_THAT(check_without_ptrace(project).exits(2).err, has("allow ptrace, or install valgrind"));
}

TEST_CASE("executed counts do not apply to a GPU, and the report says so") {
  const Project project;
  const std::string rule = "[[rule]]\nmatch = '*'\nflops = '8'\nexecuted = [1, 1.1]\n";
  fs::create_directories(project.outside("dev"));
  const std::string gpu = ";gpu=" + project.outside("dev/nvidia0").string();
  project.start("gpu;ms=1" + gpu + "\nmoved;ms=1\nsaid;ms=1",
                rule + "[[rule]]\nmatch = 'said*'\ngpu = true");
  project.cases("gpu;ms=1" + gpu + "\nmoved;ms=1" + gpu + "\nsaid;ms=1");
  const Answer answer = project.check().exits(1);
  CHECK(answer.status_of("gpu", "executed_flops") == "skipped");
  CHECK(answer.status_of("said", "executed_flops") == "skipped");
  CHECK(answer.status_of("gpu", "flops") == "same");
  CHECK(answer.status_of("moved", "executed_flops") == "removed");
  for (const std::string& text : {answer.out, answer.markdown}) {
    CHECK_THAT(text, has("executed counts do not apply to a GPU"));
  }
  CHECK_THAT(project.accept().exits(0).out, has("accepted  executed_flops  moved"));
}

TEST_CASE("manual time on the processor is counted like any other") {
  if (!can_trace()) return;
  const Project project;
  project.start("op;ms=1;work=10000", "[[rule]]\nmatch = '*'\ninstruction_tolerance = '5%'");
  project.cases("op;ms=1;work=20000");
  const Answer answer = project.check().exits(1);
  CHECK(answer.find("op", "instructions")["ratio"].asDouble() == Approx(2).margin(0.1));
  CHECK_THAT(answer.out, !has("GPU"));
}
