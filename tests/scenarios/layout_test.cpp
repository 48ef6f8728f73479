// Real compilers and linkers, whose programs are timed in many layouts.
#include "scenarios/support/project.hpp"

namespace {

// What moving a function could break: a switch, virtual calls, exceptions, pointers to functions
// and to members, and thread-local data. A wrong answer is an error of the benchmark.
const std::string kLibrary = R"(
struct Shape { virtual int sides() const; int twice() const; };
int Shape::sides() const { return 3; }
int Shape::twice() const { return 2 * sides(); }
thread_local int unwound = 0;
struct Guard { ~Guard() { ++unwound; } };
__attribute__((noinline)) void refuse(int n) { Guard guard; if (n > 0) throw n; }
__attribute__((noinline)) int pick(int n, int x) {
  switch (n) {
    case 0: return x + 7; case 1: return x * 5; case 2: return x << 3; case 3: return x / 2;
    case 4: return x ^ 9; case 5: refuse(0); return x; default: return 0;
  }
}
int (*volatile chosen)(int, int) = pick;
int (Shape::*volatile member)() const = &Shape::twice;
int tricky() {
  int sum = chosen == pick ? 0 : 1000;
  for (int n = 0; n < 7; ++n) sum += chosen(n, 4);
  unwound = 0;
  try { refuse(2); } catch (int n) { sum += n + unwound; }
  return sum + (Shape().*member)();
}
UNUSED
__attribute__((noinline)) unsigned spin(unsigned x) {
  for (int i = 0; i < 1000; ++i) { x = x * 3 + 1; asm volatile("" : "+r"(x)); }
  return x;
}
)";

const std::string kBench = R"(
#include <benchmark/benchmark.h>
int tricky();
unsigned spin(unsigned);
void checks(benchmark::State& state) {
  for (auto _ : state) if (tricky() != 91) return state.SkipWithError("wrong answer");
}
void spins(benchmark::State& state) { for (auto _ : state) benchmark::DoNotOptimize(spin(1)); }
BENCHMARK(checks);
BENCHMARK(spins);
BENCHMARK_MAIN();
)";

void write_library(const Project& project, const std::string& unused,
                   const std::string& steps = "1000") {
  project.write("lib.cpp", flopgate::replace_all(flopgate::replace_all(kLibrary, "UNUSED", unused),
                                                 "i < 1000", "i < " + steps));
}

void start_built_by(const Project& project, const std::string& command) {
  write_library(project, "");
  project.write("bench.cpp", kBench);
  project.write("flopgate.toml", "[build]\ncommands = ['" + command + "']\n" + kMainSuite +
                                     "[time]\ntolerance = '50%'\n");
  project.commit();
}

const std::string kOneProgram = " -O2 lib.cpp bench.cpp -lbenchmark -o {build}/bench";
const std::string kUnused = "int unused(int x) { return pick(x, x) + pick(x + 1, 3); }";

bool is_x86_64() {
#ifdef __x86_64__
  return true;
#else
  WARN("TEST SKIPPED: layouts vary only on x86-64");
  return false;
#endif
}

}  // namespace

TEST_CASE("however it is linked, a program works in other layouts, and a change is traced") {
  const auto [needs, command] = GENERATE(table<std::string, std::string>({
      {"c++", "c++ -fno-pie -no-pie" + kOneProgram},
      {"c++", "c++ -flto -s" + kOneProgram},
      {"ld.lld", "c++ -fuse-ld=lld -fcf-protection" + kOneProgram},
      {"clang++", "clang++" + kOneProgram},
      {"c++",
       "c++ -O2 -fPIC -shared lib.cpp -o {build}/libwork.so; c++ -O2 bench.cpp -L{build} -lwork "
       "-lbenchmark -Wl,-rpath,{build} -o {build}/bench"},
  }));
  CAPTURE(command);
  if (!is_x86_64() || !can_run(needs)) return;
  const Project project;
  start_built_by(project, command);
  write_library(project, kUnused, "4000");
  const Answer answer = project.check().exits(1);
  CHECK(answer.status_of("spins") == "worse");
  CHECK(answer.status_of("checks") == "same");
  CHECK_THAT(answer.out, has("touches 1 of 2") && !has("only the stack"));
}

TEST_CASE("unused code touches nothing, and the builds are afterwards as they were") {
  if (!is_x86_64()) return;
  const Project project;
  start_built_by(project, "test -e {build}/bench || { echo >> " +
                              project.outside("compiles").string() + "; c++" + kOneProgram +
                              "; cp {build}/bench {build}/copy; }; cmp {build}/bench {build}/copy");
  write_library(project, kUnused);
  for (int check = 0; check < 2; ++check)
    CHECK_THAT(project.check().exits(0).out, has("touches 0 of 2"));
  CHECK(project.read("../compiles") == "\n\n");
}

TEST_CASE(
    "a program behind a script is varied too, and one without unwind tables is said not to be") {
  if (!is_x86_64()) return;
  const Project project;
  const bool can_vary = GENERATE(true, false);
  project.write("run.sh", "#!/bin/sh\nexec \"$0.real\" \"$@\"\n");
  start_built_by(project, "c++" + kOneProgram + ".real; install run.sh {build}/bench" +
                              (can_vary ? "" : "; objcopy -R .eh_frame_hdr {build}/bench.real"));
  write_library(project, "", "4000");
  CHECK_THAT(project.check({"--filter", "spins"}).exits(1).out,
             has(can_vary ? "touches 1 of 1" : "only the stack and the heap were moved"));
}

TEST_CASE("code that only main calls is moved and traced") {
  if (!is_x86_64()) return;
  const Project project;
  write_library(project, "");
  project.write("main.cpp", "unsigned spin(unsigned); int main() { return spin(1) == 0; }");
  project.write("flopgate.toml",
                "[build]\ncommands = ['c++ -O2 -fpie -pie lib.cpp main.cpp -o {build}/bench']\n" +
                    kMainSuite + "harness = 'command'\nread = 'none'\n[time]\nfloor = '1 s'\n");
  project.commit();
  write_library(project, "", "1001");
  CHECK_THAT(project.check().exits(0).out, has("touches 1 of 1"));
}

TEST_CASE("a traced benchmark runs to its end, and so cleans up after itself") {
  if (!is_x86_64()) return;
  const Project project;
  write_library(project, "");
  project.write("main.cpp", R"(#include <sys/stat.h>
#include <unistd.h>
unsigned spin(unsigned);
int main() { return mkdir("lock", 0700) != 0 || spin(1) == 0 || rmdir("lock") != 0; })");
  project.write("flopgate.toml",
                "[build]\ncommands = ['c++ -O2 lib.cpp main.cpp -o {build}/bench']\n" + kMainSuite +
                    "harness = 'command'\nread = 'none'\n[time]\nfloor = '1 s'\n");
  project.commit();
  write_library(project, "", "1001");
  CHECK_THAT(project.check().exits(0).out, has("touches 1 of 1"));
}

TEST_CASE("a changed function that cannot be moved is told of") {
  if (!is_x86_64()) return;
  const Project project;
  write_library(project, "");
  project.write("main.cpp", "int tricky(); int main() { return tricky() == 0; }");
  project.write(
      "flopgate.toml",
      "[build]\ncommands = ['g++ -O2 -mcmodel=medium lib.cpp main.cpp -o {build}/bench']\n" +
          kMainSuite + "harness = 'command'\nread = 'none'\n[time]\nfloor = '1 s'\n");
  project.commit();
  project.write("lib.cpp",
                flopgate::replace_all(project.read("lib.cpp"), "chosen(n, 4)", "chosen(n, 5)"));
  CHECK_THAT(project.check().exits(0).out, has("cannot be moved") && !has("touches 0"));
}
