#include "repo/workspace.hpp"

#include <glob.h>

#include "repo/staleness.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

// Secrets, the files through which a step steers a workflow, and Google Benchmark's flag defaults.
bool is_withheld(const std::string& variable) {
  return any_glob_matches({"*token",
                           "*token_*",
                           "*secret*",
                           "*password*",
                           "*_pat",
                           "*api_key*",
                           "*access_key*",
                           "*private_key*",
                           "actions_*",
                           "input_*",
                           "github_env",
                           "github_output",
                           "github_path",
                           "github_state",
                           "github_step_summary",
                           "git_config_count",
                           "git_config_key_*",
                           "git_config_value_*",
                           "git_config_parameters",
                           "benchmark_*"},
                          lower_case(variable));
}

std::vector<fs::path> programs_matching(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<fs::path> programs(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::erase_if(programs, [](const fs::path& path) {
    return !is_program(path) || any_glob_matches({"*.so", "*.so.*"}, path.filename().string());
  });
  return programs;
}

std::string literal_in_path_glob(const std::string& path) {
  return replace_all(glob_escape(path), "[", "\\[");
}

}  // namespace

Workspace::Workspace(const Cache& cache, const std::string& side, fs::path repository)
    : cache_(cache),
      side_(side),
      repository_(std::move(repository)),
      folder_(cache.folder() / side) {
  const fs::path shared = cache.folder() / "shared";
  placeholders_ = {{"{build}", build_folder()},
                   {"{source}", checkout()},
                   {"{repo}", repository_},
                   {"{shared}", shared}};
  for (const fs::path& folder : {checkout(), build_folder(), shared})
    fs::create_directories(folder);
}

void Workspace::update(const Sources& sources, const std::optional<std::string>& commit) {
  // In this order, a check that is killed midway leaves nothing for the next to trust wrongly.
  Paths files = present();
  const Changes changes = find_changes(checkout(), files, sources);
  if (!only_edits_sources(changes)) take_recipe();
  if (!changes.added.empty() || !changes.modified.empty() || !changes.removed.empty()) {
    write_file(folder_ / "edited", "");
  }
  for (const std::string& path : changes.removed) files.erase(path);
  if (fs::exists(folder_ / "recipe")) {
    for (const std::string& path : changes.removed) fs::remove(checkout() / path);
  } else {
    remove_all_but(checkout(), files);
  }
  files.insert(changes.added.begin(), changes.added.end());
  replace_file(folder_ / "files", join(Strings(files.begin(), files.end()), {"\0", 1}));
  copy_sources(checkout(), changes.added, sources);
  copy_sources(checkout(), changes.modified, sources);
  lend_history(checkout(), repository_, commit);
}

Environment Workspace::environment(const std::map<std::string, std::string>& settings) const {
  Environment variables = environment_without_git();
  std::erase_if(variables, [](const auto& variable) { return is_withheld(variable.first); });
  for (const auto& [name, value] : settings) variables[name] = expand_plain(value, placeholders_);
  return variables;
}

std::map<std::string, fs::path> Workspace::executables_of(const Suite& suite) const {
  Placeholders literal = placeholders_;
  for (auto& [name, path] : literal) path = literal_in_path_glob(path);
  const auto name_of_path = [&](const fs::path& path) {
    for (const fs::path& home : {build_folder(), checkout()}) {
      const fs::path below = path.lexically_normal().lexically_relative(home);
      if (!below.empty() && *below.begin() != "..") return below.string();
    }
    return path.lexically_normal().string();
  };
  Strings excluded;
  for (const std::string& pattern : suite.exclude_executables) {
    excluded.push_back(name_of_path(expand_plain(pattern, placeholders_)));
  }

  std::map<std::string, fs::path> executables;
  for (const std::string& pattern : suite.executables) {
    const auto programs =
        programs_matching(fs::path(literal.at("{source}")) / expand_plain(pattern, literal));
    if (programs.empty()) {
      throw Error("suite {}: the build left no executable {} (looked for {})", suite.name, pattern,
                  (checkout() / expand_plain(pattern, placeholders_)).string());
    }
    for (const fs::path& program : programs) {
      const std::string name = name_of_path(program);
      if (!any_glob_matches(excluded, name) &&
          !any_glob_matches(excluded, program.filename().string())) {
        executables[name] = program;
      }
    }
  }
  return executables;
}

std::optional<std::string> Workspace::take_recipe() {
  std::optional<std::string> recipe = try_read_file(folder_ / "recipe");
  fs::remove(folder_ / "recipe");
  return recipe;
}

bool Workspace::was_edited() const {
  return fs::exists(folder_ / "edited");
}

void Workspace::record_build(const std::string& recipe) {
  fs::remove(folder_ / "edited");
  replace_file(folder_ / "recipe", recipe);
}

void Workspace::clean() {
  remove_tree(build_folder());
  fs::create_directory(build_folder());
  remove_all_but(checkout(), present());
}

Paths Workspace::present() const {
  const Strings files = split(try_read_file(folder_ / "files").value_or(""), '\0');
  return {files.begin(), files.end()};
}

}  // namespace flopgate
