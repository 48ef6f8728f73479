#include "setup/runner_packages.hpp"

#include <regex>
#include <set>

#include "system/process.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

std::set<std::string> libraries_found(const CMakeProject& project) {
  std::set<std::string> paths;
  for (const auto& [name, variable] : project.cache) {
    const bool is_package = variable.help.starts_with("The directory containing a CMake config");
    const bool is_library = variable.type == "FILEPATH" && !name.starts_with("OpenMP_") &&
                            any_glob_matches({"*.so", "*.a"}, variable.value);
    if ((is_package || is_library) && variable.value.starts_with('/')) paths.insert(variable.value);
  }
  return paths;
}

// Empty unless exactly one package owns it.
std::string owner_of(const std::string& path) {
  const Finished finished = run({.arguments = {"dpkg-query", "--search", path}, .time_limit = 60});
  const std::string owners = finished.out.substr(0, finished.out.find(": "));
  return !finished.ok() || contains(owners, " ") ? "" : owners.substr(0, owners.find(':'));
}

}  // namespace

RunnerPackages runner_packages(const Discovery& discovery, const fs::path& own_folder) {
  static const std::regex boost_version(R"(^(libboost[a-z-]*)[0-9.]+-dev$)");
  static const std::regex any_version(R"([0-9]\.[1-9]|-[0-9]+-)");
  std::set<std::string> names;
  if (!discovery.builds_the_library) names.insert(kBenchmarkPackage);
  RunnerPackages packages;
  for (const std::string& path : libraries_found(discovery.project)) {
    if (path.starts_with(own_folder.native() + "/") ||
        any_glob_matches({"*/cmake/benchmark", "*/libbenchmark.*", "*/libbenchmark_main.*"},
                         path)) {
      continue;
    }
    const std::string name = std::regex_replace(owner_of(path), boost_version, "$1-dev");
    if (any_glob_matches({"libc6-dev", "libgcc-*", "libstdc++-*"}, name)) continue;
    // A runner's distribution has other versions, and apt stops at a name that it lacks.
    if (name.empty() || std::regex_search(name, any_version)) {
      packages.unknown.push_back(path);
    } else {
      names.insert(name);
    }
  }
  packages.names.assign(names.begin(), names.end());
  return packages;
}

}  // namespace flopgate
