#include "setup/init.hpp"

#include "os/process.hpp"
#include "support/catch.hpp"

using namespace flopgate;

TEST_CASE("a runner installs the packages of what CMake found, by names that it has too") {
  const auto folder_of = [](const std::string& package, const std::string& pattern) {
    const std::string list = "dpkg-query --listfiles " + package + " | grep -m1 -E " + pattern;
    return std::string(trim(run({{"sh", "-c", list}}).out));
  };
  const std::string fmt_folder = folder_of("libfmt-dev", "/cmake/fmt$");
  const std::string boost_folder =
      folder_of("$(dpkg-query -Wf '${Depends}' libboost-dev)", "'/cmake/Boost-[0-9.]+$'");
  if (fmt_folder.empty() || boost_folder.empty()) {
    WARN("TEST SKIPPED: fmt and Boost do not come from dpkg here");
    return;
  }
  const std::string help = "The directory containing a CMake configuration file for it.";
  Discovery discovery;
  discovery.project.cache = {{"fmt_DIR", {"PATH", fmt_folder, help}},
                             {"Boost_DIR", {"PATH", boost_folder, help}},
                             {"lacking_DIR", {"PATH", "lacking_DIR-NOTFOUND", help}},
                             {"fetched_DIR", {"PATH", "/cache/probe/fetched", help}},
                             {"MINE", {"FILEPATH", "/nowhere/libmine.so"}},
                             {"CMAKE_AR", {"FILEPATH", "/usr/bin/ar"}}};
  const RunnerPackages packages = runner_packages(discovery, "/cache");
  CHECK(packages.names == Strings{"libbenchmark-dev", "libboost-dev", "libfmt-dev"});
  CHECK(packages.unknown == Strings{"/nowhere/libmine.so"});
}
