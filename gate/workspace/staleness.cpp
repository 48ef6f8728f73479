#include "forge/forge.hpp"
#include "os/machine.hpp"
#include "text/glob.hpp"
#include "workspace/build.hpp"

namespace flopgate {
namespace {

bool is_inert(const std::string& path) {
  return any_glob_matches({"*.md", "*.rst", "baselines/*.toml", "flopgate.toml"}, path) ||
         is_forge_file(path);
}

bool is_compiled(const std::string& path) {
  static const Paths extensions = {".c",   ".cc",  ".cpp", ".cxx", ".cu",  ".h",   ".hh",
                                   ".hpp", ".hxx", ".cuh", ".inl", ".ipp", ".tpp", ".inc"};
  return extensions.contains(fs::path(path).extension());
}

std::string stamp_of(const fs::path& file) {
  if (!fs::is_regular_file(file)) return "";
  return fmt::format("{} {} {}\n", fs::canonical(file).string(), fs::file_size(file),
                     fs::last_write_time(file).time_since_epoch().count());
}

Strings words_of(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return contains("\t\n=\"';&|()", std::string_view(&c, 1)); }, ' ');
  return split(text, ' ');
}

// The compilers that CMake settled on, perhaps through a toolchain file.
std::string cmake_compilers(const fs::path& build_folder) {
  Paths stamps;
  std::error_code absent;
  for (const fs::path& version : fs::directory_iterator(build_folder / "CMakeFiles", absent)) {
    for (const char* language : {"C", "CXX", "CUDA", "HIP", "Fortran", "ASM"}) {
      const auto found = try_read_file(version / fmt::format("CMake{}Compiler.cmake", language));
      const auto path = glob_rewrite("set(CMAKE_*_COMPILER \"*\")*", "*\n*", found.value_or(""));
      if (path) stamps.insert(stamp_of(path->substr(path->find('\n') + 1)));
    }
  }
  return join(Strings(stamps.begin(), stamps.end()), "");
}

}  // namespace

bool only_edits_sources(const Changes& changes) {
  return std::ranges::all_of(changes.added, is_inert) &&
         std::ranges::all_of(changes.removed, is_inert) &&
         std::ranges::all_of(changes.modified, [](const std::string& path) {
           return is_inert(path) || is_compiled(path);
         });
}

std::string toolchain_of(const Strings& commands, const Environment& environment) {
  Strings compilers = {"cc", "c++"};
  for (const char* variable : {"CC", "CXX", "CUDACXX"}) {
    if (environment.contains(variable)) compilers.push_back(environment.at(variable));
  }
  // -march=native makes other code on another processor.
  std::string toolchain = processor_features();
  for (const std::string& word : words_of("gcc g++ clang clang++ nvcc as ld cmake " +
                                          join(compilers, " ") + " " + join(commands, " "))) {
    if (contains(word, "/") && !word.starts_with('/')) continue;
    if (const auto program = find_program(word, environment)) toolchain += stamp_of(*program);
  }
  // A wrapper script stays the same when the compiler behind it changes.
  for (const std::string& compiler : compilers) {
    toolchain += run({.arguments = {"sh", "-c", compiler + " --version"},
                      .folder = "/",
                      .environment = environment,
                      .time_limit = 30})
                     .out;
  }
  return fmt::format("{:016x}", std::hash<std::string>()(toolchain));
}

std::string recipe_of(const Strings& commands, const Environment& environment,
                      const std::string& toolchain, const fs::path& build_folder) {
  std::string recipe = join(commands, "\n") + toolchain + cmake_compilers(build_folder);
  // Upgraded system headers and libraries keep old dates, which build tools overlook.
  for (const char* packages : {"/var/lib/dpkg/status", "/var/lib/rpm/rpmdb.sqlite"}) {
    recipe += stamp_of(packages);
  }
  // CMake is configured afresh each time, so only what it never sees counts for it.
  const Strings relevant =
      tracks_dependencies(build_folder)
          ? Strings{"*PATH", "*FLAGS", "CC", "CXX", "CMAKE_*", "GCC_*", "NVCC_*"}
          : Strings{"*"};
  for (const auto& [name, value] : environment) {
    if (any_glob_matches(relevant, name) && !any_glob_matches({"_", "*PWD", "SHLVL"}, name)) {
      recipe.append(name).append("=").append(value).append("\n");
    }
  }
  return fmt::format("{:016x}", std::hash<std::string>()(recipe));
}

bool tracks_dependencies(const fs::path& build_folder) {
  if (!fs::exists(build_folder / "CMakeCache.txt")) return false;
  // ExternalProject builds once, marks that, and never looks at its sources again. FetchContent
  // uses it too, but only to download.
  return std::ranges::none_of(
      fs::recursive_directory_iterator(build_folder), [](const fs::path& file) {
        return file.native().ends_with("-complete") && !contains(file.native(), "-subbuild/");
      });
}

}  // namespace flopgate
