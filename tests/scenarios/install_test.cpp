// The installed program, outside the checkout.
#include <fmt/format.h>

#include <chrono>
#include <thread>

#include "scenarios/support/cmake_sample.hpp"
#include "scenarios/support/project.hpp"
#include "text/shell.hpp"

namespace {

// A copy of the Action in a job, and its release on loopback.
class PublishedAction {
 public:
  PublishedAction() {
    project.environment["SOURCES"] = SOURCE_TREE;
    project.environment["RELEASE"] = project.outside("site/releases/v7.8.9");
    project.write("../action/gate/main.cpp", "");
    // Its build is quick, and gives a program that differs from the release's.
    project.write("../action/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
project(flopgate VERSION 7.8.9 LANGUAGES NONE)
add_custom_target(flopgate cp /bin/true flopgate)
)");
    project.shell(
        R"sh(cd ../action; cp -r "$SOURCES"/action "$SOURCES"/action.yml "$SOURCES"/cmake .
      echo 'gate_packages=(git)' >> action/packages.sh
      mkdir -p "$RELEASE" ../temp
      bash -c 'source action/release.sh; list_sources' > "$RELEASE/SOURCES"
      cd "$RELEASE"
      printf '#!/bin/sh\necho the released one\n' > "flopgate-linux-$(uname -m)"
      sha256sum SOURCES flopgate-* > SHA256SUMS)sh");
    for (int waited = 0; !fs::exists(project.outside("port")); ++waited) {
      if (waited == 6000) FAIL("the server did not start");
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    project.environment["GITHUB_SERVER_URL"] = "http://127.0.0.1:" + project.read("../port");
    project.environment["GITHUB_ACTION_PATH"] = project.outside("action");
    project.environment["GITHUB_PATH"] = project.outside("path");
    project.environment["RUNNER_TEMP"] = project.outside("temp");
    project.environment["GATE_REPOSITORY"] = "acme/flopgate";
    project.environment["GATE_INSTALLATION"] = project.outside("installed");
    project.environment["GATE_BUILDS"] = "false";
  }

  /// Whether it has nothing to install with apt.
  static bool can_install() { return can_run("curl") && can_run("jq") && can_run("python3"); }

  std::string install(int status) const {
    const flopgate::Finished finished = flopgate::run(
        {{"bash", project.outside("action/action/install.sh")}, project.root, project.environment});
    INFO(finished.out << finished.err);
    REQUIRE(finished.exit_status == status);
    return finished.out;
  }

  Project project;

 private:
  flopgate::Process server_{
      {.arguments = {"python3", "-B",
                     fs::path(SOURCE_TREE) / "tests/scenarios/support/forges/release_server.py",
                     project.outside("site"), project.outside("port")}}};
};

}  // namespace

TEST_CASE("the Action downloads the release of its sources, and then has it from the cache") {
  if (!PublishedAction::can_install()) return;
  const PublishedAction action;
  action.project.write("../action/README.md", "A later commit that leaves the program alone");
  CHECK_THAT(action.install(0), has("verified its checksum") && has("the released one"));
  CHECK(action.project.read("../path") == action.project.outside("installed/bin\n").string());
  action.project.shell("rm -r ../site");
  CHECK_THAT(action.install(0), !has("checksum") && has("the released one"));
}

TEST_CASE("the Action refuses a download that differs from its checksum") {
  if (!PublishedAction::can_install()) return;
  const PublishedAction action;
  action.project.shell("echo 'echo changed' >> \"$RELEASE/flopgate-linux-$(uname -m)\"");
  CHECK_THAT(action.install(2), has("does not match its checksum") && !has("the released one"));
  CHECK(!fs::exists(action.project.outside("installed")));
}

TEST_CASE("the Action builds where no release has its program") {
  if (!PublishedAction::can_install() || !can_run("apt-get")) return;
  const auto [change, warns] = GENERATE(
      std::pair("rm -r \"$RELEASE\"", false),
      std::pair("echo '// newer' > ../action/gate/main.cpp", false),
      std::pair("sed -i s/linux-/linux-other/ \"$RELEASE/SHA256SUMS\"", false),
      std::pair("rm \"$RELEASE\"/flopgate-*", false), std::pair("touch ../site/closed", true));
  INFO(change);
  const PublishedAction action;
  action.project.shell(change);
  const std::string log = action.install(0);
  CHECK_THAT(log, has("so it is built") && has("true (") && !has("the released one"));
  CHECK(flopgate::contains(log, "::warning") == warns);
}

TEST_CASE("a library that the system lacks is built once from its pinned source, if that matches") {
  const Project project;
  project.write("../tiny-1.2/LICENSE", "Free");
  project.write("../tiny-1.2/tiny-config.cmake", "message(STATUS \"found the pinned one\")");
  project.write("../tiny-1.2/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
project(tiny NONE)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(tiny-config-version.cmake VERSION 1.2
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES tiny-config.cmake ${PROJECT_BINARY_DIR}/tiny-config-version.cmake DESTINATION share/tiny)
)");
  const std::string sum = project.shell(
      "cd ..; tar czf tiny-1.2.tar.gz tiny-1.2; rm -r tiny-1.2; sha256sum < tiny-1.2.tar.gz");
  project.write(
      "CMakeLists.txt",
      fmt::format(R"(cmake_minimum_required(VERSION 3.22)
project(user NONE)
include("{}/cmake/Pinned.cmake")
set(pinned_tiny 1.2 "file://{}" {})
flopgate_find_or_build(tiny 1 tiny)
)",
                  SOURCE_TREE, project.outside("tiny-@.tar.gz").string(), sum.substr(0, 64)));
  CHECK_THAT(project.shell("cmake -B a 2>&1"), has("Building tiny 1.2") && has("the pinned one"));
  project.shell("mkdir saved; mv ../tiny-1.2.tar.gz saved");
  CHECK_THAT(project.shell("cmake -B a 2>&1"), !has("Building") && has("the pinned one"));
  CHECK_THAT(project.shell("! cmake -B b 2>&1"), has("cannot download") && has("FLOPGATE_SOURCES"));
  CHECK_THAT(project.shell("FLOPGATE_SOURCES=$PWD/saved cmake -B c 2>&1"), has("the pinned one"));
  CHECK_THAT(
      project.shell("echo >> saved/tiny-1.2.tar.gz; ! FLOPGATE_SOURCES=$PWD/saved cmake -B d 2>&1"),
      has(sum.substr(0, 64)) && !has("the pinned one"));
}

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
      "for part in CMakeLists.txt CMakePresets.json action action.yml bench cmake gate; do cp -r "
      "'" SOURCE_TREE "'/$part .; done");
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
