// What a hosted runner must install for a project.
#include <regex>

#include "setup/init.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

bool names_a_library(const std::string& name, const CMakeVariable& variable) {
  if (!variable.value.starts_with('/') || name.starts_with("OpenMP_")) return false;
  return variable.help.starts_with("The directory containing a CMake configuration file") ||
         (variable.type == "FILEPATH" && any_glob_matches({"*.so", "*.a"}, variable.value)) ||
         (variable.type == "PATH" && glob_matches("/usr/include/?*", variable.value));
}

// Besides the harness's.
std::set<std::string> libraries_found(const CMakeProject& project, const fs::path& own_folder) {
  std::set<std::string> paths;
  for (const auto& [name, variable] : project.cache) {
    if (!names_a_library(name, variable)) continue;
    // dpkg knows /usr/lib, and not the link /lib to it.
    const fs::path found = variable.value;
    const std::string path = fs::weakly_canonical(found.parent_path()) / found.filename();
    if (!path.starts_with(own_folder.native() + "/") && !any_glob_matches(kLibrary.paths, path)) {
      paths.insert(path);
    }
  }
  return paths;
}

}  // namespace

std::map<std::string, std::string> owners_of(const std::set<std::string>& paths) {
  if (paths.empty()) return {};
  Command query{.arguments = {"dpkg-query", "--search"}, .time_limit = 60};
  query.arguments.insert(query.arguments.end(), paths.begin(), paths.end());
  std::map<std::string, std::string> owners;
  for (const std::string& line : split(run(query).out, '\n')) {
    const std::size_t end = line.find(": ");
    if (end != std::string::npos && line.find(' ') == end + 1) {
      owners[line.substr(end + 2)] = line.substr(0, line.find(':'));
    }
  }
  return owners;
}

RunnerPackages runner_packages(const Discovery& discovery, const fs::path& own_folder) {
  static const std::regex boost_version(R"(^(libboost[a-z-]*)[0-9.]+-dev$)");
  static const std::regex any_version(R"([0-9]\.[1-9]|-[0-9]+-)");
  std::set<std::string> names(discovery.packages.begin(), discovery.packages.end());
  for (const DraftSuite& suite : discovery.draft.suites) {
    if (!suite.target.harness.empty())
      names.insert(harness_of({.harness = suite.target.harness}).library().package);
  }
  const auto& suites = discovery.draft.suites;
  if (!discovery.builds_the_library &&
      (suites.empty() ||
       std::ranges::any_of(suites, [](auto& suite) { return suite.target.harness.empty(); })))
    names.insert(kLibrary.package);
  names.erase("");
  RunnerPackages packages;
  const std::set<std::string> paths = libraries_found(discovery.project, own_folder);
  std::map<std::string, std::string> owners = owners_of(paths);
  for (const std::string& path : paths) {
    const std::string name = std::regex_replace(owners[path], boost_version, "$1-dev");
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
