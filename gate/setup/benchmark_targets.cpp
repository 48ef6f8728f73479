#include <set>

#include "setup/cmake_project.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

std::optional<fs::path> path_below(const fs::path& folder, const fs::path& path) {
  fs::path relative = path.lexically_relative(folder);
  if (relative.empty() || *relative.begin() == "..") return std::nullopt;
  return relative;
}

// The root of the harness's sources, if this target compiles them, under whatever name.
std::optional<fs::path> library_sources_in(const CMakeTarget& target) {
  for (const fs::path& source : target.sources) {
    if (source.filename() == kLibrary.source) return source.parent_path().parent_path();
  }
  return std::nullopt;
}

bool links_the_library(const CMakeTarget& target) {
  return std::ranges::any_of(target.link_arguments, [](const std::string& argument) {
    return any_glob_matches(kLibrary.paths, argument);
  });
}

// A shared library keeps what it links out of its users' link commands, so this follows libraries.
std::map<std::string, const CMakeTarget*> executables_with_the_library(
    const std::vector<CMakeTarget>& targets) {
  std::map<std::string, std::vector<const CMakeTarget*>> users;
  std::vector<const CMakeTarget*> pending;
  for (const CMakeTarget& target : targets) {
    for (const std::string& name : target.dependencies) users[name].push_back(&target);
    if (links_the_library(target) || library_sources_in(target)) pending.push_back(&target);
  }
  std::map<std::string, const CMakeTarget*> executables;
  while (!pending.empty()) {
    const CMakeTarget* target = pending.back();
    pending.pop_back();
    if (target->is_executable) {
      executables[target->name] = target;
    } else if (const auto next = users.extract(target->name)) {
      pending.insert(pending.end(), next.mapped().begin(), next.mapped().end());
    }
  }
  return executables;
}

std::optional<std::string> spell_executable(const fs::path& file, const ProjectFolders& folders) {
  const auto literal = [](const fs::path& path) {
    return replace_all(glob_escape(path.string()), "[", "\\[");
  };
  if (const auto path = path_below(folders.build, file)) return "{build}/" + literal(*path);
  if (const auto path = path_below(folders.checkout, file)) return literal(*path);
  return std::nullopt;
}

}  // namespace

bool is_third_party(const fs::path& repository, const fs::path& folder) {
  static const Strings names = {"third?party", "thirdparty", "3rd*party", "vendor", "external",
                                "externals",   "extern",     "deps",      "_deps"};
  fs::path walked = repository;
  for (const fs::path& part : folder) {
    if (part == ".") continue;
    walked /= part;
    if (any_glob_matches(names, lower_case(part.string())) || fs::exists(walked / ".git")) {
      return true;
    }
  }
  return false;
}

BenchmarkTargets find_benchmark_targets(const CMakeProject& project,
                                        const ProjectFolders& folders) {
  std::set<fs::path> libraries;
  for (const CMakeTarget& target : project.targets) {
    if (const auto root = library_sources_in(target)) libraries.insert(*root);
  }
  BenchmarkTargets found{.builds_the_library = !libraries.empty()};
  // Its own tests are no benchmarks of the project, unless it is the project.
  std::erase_if(libraries, [&](auto& root) { return path_below(root, folders.checkout); });

  for (const auto& entry : executables_with_the_library(project.targets)) {
    const CMakeTarget& target = *entry.second;
    if (std::ranges::any_of(
            libraries, [&](auto& root) { return path_below(root, target.folder).has_value(); })) {
      continue;
    }
    const auto folder = path_below(folders.checkout, target.folder);
    if (!folder || is_third_party(folders.repository, *folder)) {
      found.of_dependencies.push_back(target.name);
    } else if (const auto executable = spell_executable(target.artifact, folders)) {
      found.own.push_back({target.name, *executable});
    } else {
      found.built_elsewhere.push_back(target.name);
    }
  }
  return found;
}

}  // namespace flopgate
