// `flopgate init`. install_test.cpp has a project that brings its own Google Benchmark.
#include "scenarios/support/cmake_sample.hpp"
#include "scenarios/support/project.hpp"

TEST_CASE("init gates what works in an untidy project, says what does not, and check passes") {
  const Project project("my project");
  project.write("CMakeLists.txt", kSampleProject + R"(
option(SAMPLE_BUILD_BENCHMARKS "" OFF)
add_executable(tool plain.cpp)
if(SAMPLE_BUILD_BENCHMARKS)
  find_package(benchmark REQUIRED)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(gb REQUIRED IMPORTED_TARGET benchmark)
  add_executable(good EXCLUDE_FROM_ALL good.cpp)
  add_executable(broken broken.cpp)
  add_executable(impostor plain.cpp)
  target_link_libraries(good PkgConfig::gb)
  target_link_libraries(broken benchmark::benchmark)
  target_link_libraries(impostor benchmark::benchmark)
endif()
)");
  project.write("plain.cpp", "int main() {}\n");
  project.write("broken.cpp", "no C++\n");
  project.write("good.cpp", sample_benchmark(R"(
void needs_server(benchmark::State& state) { state.SkipWithError("no \"server\""); }
BENCHMARK(needs_server)->Name("needs<int*>");
void total(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(0.001);
  state.counters["flops"] = state.iterations();
}
BENCHMARK(total)->UseManualTime();
)"));
  project.shell("git checkout -q -b trunk");
  project.commit();

  const Answer answer = project.flopgate({"init", "--action", "acme/flopgate@v1"}).exits(0);
  CHECK_THAT(answer.out, has("found  good\n") && has("broken: it does not build") &&
                             has("impostor: it lists no benchmarks") &&
                             has("needs<int*>: it reported an error: no \"server\"") &&
                             has("total/manual_time") && has("flopgate check"));
  CHECK(project.shell("git status --porcelain -uall") ==
        "?? .github/workflows/flopgate-forks.yml\n?? .github/workflows/flopgate.yml\n"
        "?? baselines/benchmarks.toml\n?? flopgate.toml\n");
  CHECK_THAT(project.read("flopgate.toml"),
             has("-DSAMPLE_BUILD_BENCHMARKS=ON\"") && has("--target good\""));
  CHECK_THAT(project.read(".github/workflows/flopgate.yml"),
             has("uses: acme/flopgate@v1") && has("'trunk'") && has("libbenchmark-dev"));
  CHECK_THAT(project.read("baselines/benchmarks.toml"), has("claimed_flops = \"64\""));

  const Answer checked = project.check().exits(0);
  CHECK(checked.status_of("sum") == "same");
  CHECK(checked.status_of("total") == "same");
}

TEST_CASE("init overwrites nothing, and completes what a configuration lacks") {
  const Project project;
  project.configure();
  project.cases("a;ms=1;flops=8");
  project.write(".github/workflows/flopgate.yml", "mine\n");
  project.write(".gitignore", "baselines/\n");
  const std::string config = project.read("flopgate.toml");

  const Answer first = project.flopgate({"init", "--action", "OWNER/flopgate@REF"}).exits(0);
  CHECK_THAT(first.out, has("kept   flopgate.toml") && has("wrote  baselines/benchmarks.toml") &&
                            has("wrote  .github/actions/flopgate/") && has("git ignores these"));
  CHECK(project.read("flopgate.toml") == config);
  CHECK(project.read(".github/workflows/flopgate.yml") == "mine\n");

  project.cases("a;ms=1;flops=9");
  project.shell("ln -sf nowhere .github/workflows/flopgate-forks.yml");
  const std::string every_file = "find . -path ./.git -prune -o -printf '%p %T@ %l\n'";
  const std::string before = project.shell(every_file);
  CHECK_THAT(project.flopgate({"init"}).exits(0).out, has("nothing to write"));
  CHECK_THAT(project.flopgate({"init", "--", "-DA=1"}).exits(2).err, has("is there already"));
  CHECK(project.shell(every_file) == before);
}

TEST_CASE("init needs no default branch, and keeps saying what is left to do") {
  const Project project;
  project.configure();
  project.cases("a;ms=1;flops=8");
  project.shell("git checkout -q -b dev");
  project.commit();
  project.shell("git commit -q --allow-empty -m more; git update-ref refs/remotes/origin/dev HEAD");
  CHECK_THAT(project.flopgate({"init", "--action", "OWNER/flopgate@REF"}).exits(0).out,
             has("wrote  baselines/benchmarks.toml") && has("If it is not dev"));
  CHECK_THAT(project.check().exits(2).err, has("git remote set-head origin"));

  project.shell("git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/dev");
  project.write(".github/workflows/flopgate.yml", "- uses: OWNER/flopgate@REF\n");  // an old one
  CHECK_THAT(project.flopgate({"init", "--action", "acme/flopgate@v1"}).exits(0).out,
             has("still say OWNER/flopgate@REF") && !has("default one"));
}

TEST_CASE("init writes the pipeline of the repository's forge") {
  const auto [set_up, pipeline] = GENERATE(table<std::string, std::string>(
      {{"git remote add origin https://me@gitlab.com/github/a.git", ".gitlab/flopgate.yml"},
       {"git remote add origin ssh://git@codeberg.org:22/a/b", ".forgejo/workflows/flopgate.yml"},
       {"git remote add origin git@github.com:a/gitea; touch .gitlab-ci.yml",
        ".github/workflows/flopgate.yml"},
       {"mkdir .gitea .github; touch .gitea/a .github/a", ".gitea/workflows/flopgate.yml"},
       {"echo 'stages: [a]' >.gitlab-ci.yml", ".gitlab/flopgate.yml"}}));
  const Project project;
  project.configure();
  project.cases("a;ms=1");
  project.write("baselines/benchmarks.toml", "");
  project.shell(set_up);
  const Answer answer = project.flopgate({"init", "--action", "acme/flopgate@v1"}).exits(0);
  CHECK_THAT(answer.out, has("wrote  " + pipeline) && !has("a copy"));
  CHECK_THAT(project.read(pipeline), has("acme/flopgate"));
  CHECK(flopgate::contains(answer.out, "add this to .gitlab-ci.yml") == set_up.starts_with("echo"));
  CHECK_THAT(project.flopgate({"init", "--forge", "svn"}).exits(2).err, has("gitea, github"));
}

TEST_CASE("a copy of flopgate runs where its libraries can be installed") {
  if (!can_run("dpkg-query")) return;
  const Project project;
  project.configure();
  project.cases("a;ms=1");
  const Answer answer = project.flopgate({"init", "--action", "OWNER/flopgate@REF"}).exits(0);
  const std::string workflows = project.shell("cat .github/workflows/*");
  CHECK_THAT(workflows, has("uses: ./.github/actions/flopgate\n") && !has("OWNER"));
  CHECK_THAT(project.shell("git check-attr text .github/actions/flopgate/flopgate"), has("unset"));
  CHECK(project.shell(".github/actions/flopgate/flopgate --version") == "flopgate " FLOPGATE_VERSION
                                                                        "\n");
  const Strings packages = flopgate::split(
      project.shell(
          R"(ldd .github/actions/flopgate/flopgate | sed -n 's|.*=> \(/usr\)\?\(/lib/[^ ]*\).*|*\2|p' |
                       xargs -r dpkg-query --search | cut -d: -f1)"),
      '\n');
  for (const std::string& package : packages)
    CHECK_THAT(workflows, has("container: ") && has(" " + package));
}

TEST_CASE("init writes nothing where it finds nothing, and says what to do") {
  const Project project;
  project.write("Makefile", "");
  CHECK_THAT(project.flopgate({"init"}).exits(2).err, has("no CMakeLists.txt") && has("[[suite]]"));
  CHECK_THAT(project.flopgate({"init", "--action", "a: b"}).exits(2).err, has("names no action"));

  project.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.15)
project(sample NONE)
option(WITH_BENCH "" OFF)
if(NOT WORD STREQUAL "two words")
  message(FATAL_ERROR "set WORD")
elseif(WITH_BENCH)
  message(FATAL_ERROR "a library is missing")
endif()
)");
  CHECK_THAT(project.flopgate({"init"}).exits(2).err, has("set WORD") && has("flopgate init -- "));
  CHECK_THAT(project.flopgate({"init", "--", "-DWORD=two words"}).exits(2).err,
             has("-DWITH_BENCH=ON exited") && has("a library is missing"));
  CHECK_THAT(project.flopgate({"init", "--", "-DWORD=two words", "-DWITH_BENCH=OFF"}).exits(2).err,
             has("found no program") && !has("a library is missing"));
  CHECK(project.shell("git status --porcelain") == "?? CMakeLists.txt\n?? Makefile\n");
}

TEST_CASE("where no benchmark builds, init leaves a configuration to mend, and no baselines") {
  const Project project;
  project.write("CMakeLists.txt",
                kSampleProject + "add_executable(b b.cpp)\ntarget_link_libraries(b benchmark)\n");
  project.write("b.cpp", "#error a header is missing\n");
  const Answer answer = project.flopgate({"init"}).exits(2);
  CHECK_THAT(answer.out, has("wrote  flopgate.toml"));
  CHECK_THAT(answer.err, has("a header is missing") && has("`flopgate init` again"));
  CHECK_FALSE(fs::exists(project.root / "baselines"));
}
