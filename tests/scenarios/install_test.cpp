// The installed program, outside the checkout.
#include <fmt/format.h>

#include "scenarios/support/cmake_sample.hpp"
#include "scenarios/support/project.hpp"
#include "text/shell.hpp"

TEST_CASE("cmake --install gives a program that sets up a project with FetchContent") {
  const Project project;
  project.shell("cmake --install '" BUILD_TREE
                "' --component gate --prefix ../first;"
                "mv ../first ../moved; cd ../moved/share;"
                "test -s man/man1/flopgate.1; test -s bash-completion/completions/flopgate;"
                "test -s zsh/site-functions/_flopgate; test -s fish/vendor_completions.d/*.fish;"
                "test -s doc/flopgate/docs/configuration.md");
  CHECK(project.shell("../moved/bin/flopgate --version") == "flopgate " FLOPGATE_VERSION "\n");

  flopgate::write_file(project.outside("library/CMakeLists.txt"), kVendoredBenchmark);
  flopgate::write_file(project.outside("library/src/benchmark_register.cc"), "");
  project.shell("cd ../library; git init -q; git add .; git commit -q -m library");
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
  project.commit();
  CHECK_THAT(project.shell("../moved/bin/flopgate init"), has("found  speed\n"));
  CHECK_THAT(project.read(".github/workflows/flopgate.yml"), !has("libbenchmark-dev"));
  CHECK_THAT(project.shell("../moved/bin/flopgate check"), has("PASS"));
}

TEST_CASE("the Debian package names its needs, and its program runs init and check") {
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
             has("git (") && has("libcurl4") && has("libgit2-") && has("libdw"));
  CHECK_THAT(project.shell("dpkg-deb --field ../made/*.deb Recommends"), has("valgrind"));

  project.start("a;ms=10;flops=8");
  CHECK_THAT(project.shell("../root/usr/bin/flopgate init"), has("wrote  baselines/"));
  CHECK_THAT(project.shell("../root/usr/bin/flopgate check"), has("PASS"));
}

// Compiling it again would take minutes, so this stops at the commands that would.
TEST_CASE("a clone configures the gate without kernels or tests, and knows its own Action") {
  Project project;
  project.shell(
      "for part in CMakeLists.txt CMakePresets.json bench cmake gate; do cp -r '" SOURCE_TREE
      "'/$part .; done");
  project.commit();
  const std::string published = project.id();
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
