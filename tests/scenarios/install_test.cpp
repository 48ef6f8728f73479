// The installed program, on projects that bring their own Google Benchmark.
#include <fmt/format.h>

#include "scenarios/support/cmake_sample.hpp"
#include "scenarios/support/project.hpp"
#include "text/shell.hpp"

namespace {

void make_benchmark_repository(const Project& project) {
  flopgate::write_file(project.outside("library/CMakeLists.txt"), kVendoredBenchmark);
  flopgate::write_file(project.outside("library/src/benchmark_register.cc"), "");
  project.shell("cd ../library; git init -q; git add .; git commit -q -m library");
}

void init_and_check_with(const Project& project, const std::string& program) {
  project.commit();
  CHECK_THAT(project.shell(program + " init"), has("found  speed\n"));
  CHECK_THAT(project.read(".github/workflows/flopgate.yml"), !has("libbenchmark-dev"));
  CHECK_THAT(project.shell(program + " check"), has("PASS"));
}

}  // namespace

TEST_CASE("cmake --install gives a program that sets up a project with FetchContent") {
  const Project project;
  project.shell("cmake --install '" BUILD_TREE
                "' --component gate --prefix ../first;"
                "mv ../first ../moved; cd ../moved/share;"
                "test -s man/man1/flopgate.1; test -s bash-completion/completions/flopgate;"
                "test -s zsh/site-functions/_flopgate; test -s fish/vendor_completions.d/*.fish;"
                "test -s doc/flopgate/docs/configuration.md");
  CHECK(project.shell("../moved/bin/flopgate --version") == "flopgate " FLOPGATE_VERSION "\n");

  make_benchmark_repository(project);
  project.write("cpp/speed.cpp", sample_benchmark());
  project.write("cpp/CMakeLists.txt", kSampleProject + R"(
if(BUILD_BENCHMARKS)
  include(FetchContent)
  FetchContent_Declare(gb GIT_REPOSITORY )" +
                                          project.outside("library").string() + R"( GIT_TAG main)
  FetchContent_MakeAvailable(gb)
  add_executable(speed speed.cpp)
  target_link_libraries(speed benchmark::benchmark)
endif()
)");
  init_and_check_with(project, "../moved/bin/flopgate");
}

TEST_CASE("the Debian package names its needs, and sets up a project with a submodule") {
  const Project project;
  // dpkg can name only the libraries of its own packages.
  if (!flopgate::find_program("dpkg-shlibdeps", project.environment) ||
      !flopgate::find_program("file", project.environment) ||
      project.shell("ldd '" FLOPGATE "' | grep -Ev '=> (/usr)?/lib' | grep -c '=>' || true") !=
          "0\n") {
    WARN("TEST SKIPPED: this needs dpkg-dev, file and a build from the distribution's libraries");
    return;
  }
  project.shell(
      "cpack --config '" BUILD_TREE
      "/CPackConfig.cmake' -B ../made -D CPACK_DEBIAN_COMPRESSION_TYPE=gzip;"
      "dpkg-deb --extract ../made/flopgate_" FLOPGATE_VERSION
      "_*.deb ../root; cd ../root/usr;"
      "test -s share/man/man1/flopgate.1.gz; test -s share/zsh/vendor-completions/_flopgate");
  CHECK(project.shell("ls ../root/usr") == "bin\nshare\n");
  CHECK_THAT(project.shell("dpkg-deb --field ../made/*.deb Depends"),
             has("git (") && has("libcurl4") && has("libgit2-") && has("libcapstone"));
  CHECK_THAT(project.shell("dpkg-deb --field ../made/*.deb Recommends"), has("valgrind"));

  make_benchmark_repository(project);
  project.shell("git submodule add -q ../library gb");
  project.write("speed.cpp", sample_benchmark());
  project.write("CMakeLists.txt", kSampleProject + R"(add_subdirectory(gb)
add_executable(speed speed.cpp)
target_link_libraries(speed benchmark::benchmark)
)");
  init_and_check_with(project, "../root/usr/bin/flopgate");
}

// Compiling it again would take minutes, so this stops at the commands that would.
TEST_CASE("a clone configures the gate without kernels or tests, and knows its own Action") {
  Project project;
  project.shell(
      "for part in CMakeLists.txt CMakePresets.json bench cmake gate; do cp -r '" SOURCE_TREE
      "'/$part .; done");
  project.commit();
  const std::string published = project.shell("git rev-parse HEAD").substr(0, 40);
  project.shell("git clone -q \"file://$PWD\" ../clone");
  project.root = project.outside("clone");
  project.commit();
  const auto action_from = [&](const std::string& origin) {
    return project.shell(fmt::format(
        "git remote set-url origin {}; cmake --preset gate -DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON "
        "-DCMAKE_DISABLE_FIND_PACKAGE_benchmark=ON -DCMAKE_DISABLE_FIND_PACKAGE_Catch2=ON >&2;"
        "grep -o 'FLOPGATE_ACTION=[^ ]*' build-gate/build.ninja | sed 's/.*=//' | tr -d '\\\\\"'",
        flopgate::shell_word(origin)));
  };
  CHECK(action_from(project.outside("project")) == "\n");
  CHECK(action_from("git@github.com:acme/flop.gate.git") == "acme/flop.gate@" + published + "\n");
}
