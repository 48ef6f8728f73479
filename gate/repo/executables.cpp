#include "repo/executables.hpp"

#include <glob.h>

#include "text/glob.hpp"

namespace flopgate {
namespace {

std::vector<fs::path> programs_matching(const Workspace& workspace, const std::string& pattern) {
  Placeholders literal = workspace.placeholders();
  for (auto& [name, path] : literal) path = replace_all(glob_escape(path), "[", "\\[");
  glob_t found{};
  glob((fs::path(literal.at("{source}")) / expand_plain(pattern, literal)).c_str(), 0, nullptr,
       &found);
  std::vector<fs::path> programs(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::erase_if(programs, [](const fs::path& path) {
    return !is_program(path) || any_glob_matches({"*.so", "*.so.*"}, path.filename().string());
  });
  return programs;
}

std::string executable_name(const Workspace& workspace, const fs::path& path) {
  for (const fs::path& home : {workspace.build_folder(), workspace.checkout()}) {
    const fs::path below = path.lexically_normal().lexically_relative(home);
    if (!below.empty() && *below.begin() != "..") return below.string();
  }
  return path.lexically_normal().string();
}

}  // namespace

Executables find_executables(const Workspace& workspace, const Suite& suite) {
  const auto name_of_pattern = [&](const std::string& pattern) {
    return executable_name(workspace, expand_plain(pattern, workspace.placeholders()));
  };
  Strings excluded;
  for (const std::string& pattern : suite.exclude_executables) {
    excluded.push_back(name_of_pattern(pattern));
  }
  Executables executables;
  for (const std::string& pattern : suite.executables) {
    const std::vector<fs::path> programs = programs_matching(workspace, pattern);
    if (programs.empty()) executables.missing.push_back(name_of_pattern(pattern));
    for (const fs::path& program : programs) {
      const std::string name = executable_name(workspace, program);
      if (!any_glob_matches(excluded, name) &&
          !any_glob_matches(excluded, program.filename().string())) {
        executables.found[name] = program;
      }
    }
  }
  return executables;
}

}  // namespace flopgate
