#include "setup/cmake_switches.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "text/glob.hpp"

namespace flopgate {
namespace {

bool is_cmake_false(const std::string& value) {
  return any_glob_matches({"", "0", "off", "no", "n", "false", "ignore", "*notfound"},
                          lower_case(value));
}

// CMake's, Google Benchmark's and GoogleTest's.
bool is_option_of_a_tool(const std::string& name) {
  return any_glob_matches(
      {"CMAKE_*", "FETCHCONTENT_*", "BENCHMARK_ENABLE_*", "BENCHMARK_USE_*", "BENCHMARK_INSTALL_*",
       "BENCHMARK_BUILD_32_BITS", "BENCHMARK_DOWNLOAD_DEPENDENCIES", "BENCHMARK_FORCE_WERROR",
       "gtest_*", "gmock_*", "GTEST_*", "*_FOUND"},
      name);
}

bool may_switch_benchmarks(const std::string& undeclared) {
  const std::string name = lower_case(undeclared);
  return contains(name, "bench") &&
         !any_glob_matches({"*flags", "*_dir", "*_path", "*_root", "*_libraries", "*_libs",
                            "*_sources", "*_files", "*_version", "*_name"},
                           name);
}

std::set<std::string> names_in_conditions(const std::string& script) {
  std::set<std::string> names;
  for (std::string line : split(script, '\n')) {
    line.erase(std::min(line.find('#'), line.size()));
    std::ranges::replace_if(
        line, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
    const Strings words = split(trim(line), ' ');
    if (words.empty() || !any_glob_matches({"if", "elseif"}, lower_case(words[0]))) continue;
    for (const std::string& word : words) {
      // In lower case it is most often a target or a local variable.
      if (word != lower_case(word) && !word.starts_with('_')) names.insert(word);
    }
  }
  return names;
}

std::map<std::string, CMakeVariable> options_of(const CMakeProject& project) {
  std::map<std::string, CMakeVariable> options;
  for (const auto& [name, variable] : project.cache) {
    if (variable.type == "BOOL") options[name] = variable;
  }
  for (const fs::path& script : project.scripts) {
    for (const std::string& name : names_in_conditions(try_read_file(script).value_or(""))) {
      if (!project.cache.contains(name) && may_switch_benchmarks(name)) options[name] = {};
    }
  }
  return options;
}

}  // namespace

Switches find_switches(const CMakeProject& project) {
  Switches switches;
  Strings by_help;
  for (const auto& [name, option] : options_of(project)) {
    const std::string words = "_" + lower_case(name) + "_";
    const bool turns_off =
        any_glob_matches({"*_no_*", "*_disable_*", "*_skip_*", "*_without_*"}, words);
    if (is_option_of_a_tool(name) || is_cmake_false(option.value) == turns_off) continue;
    std::string argument = "-D" + name + (turns_off ? "=OFF" : "=ON");
    if (any_glob_matches({"*bench*", "*_perf_*", "*_performance_*"}, words)) {
      switches.likely.push_back(std::move(argument));
    } else if (contains(lower_case(option.help), "bench")) {
      by_help.push_back(std::move(argument));
    } else if (any_glob_matches({"*test*", "*example*", "*_dev_*", "*developer*", "*_tools_*"},
                                words)) {
      switches.possible.push_back(std::move(argument));
    }
  }
  switches.likely.insert(switches.likely.end(), by_help.begin(), by_help.end());
  return switches;
}

}  // namespace flopgate
