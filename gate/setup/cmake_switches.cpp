#include <cctype>

#include "setup/cmake_project.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

bool is_cmake_false(const std::string& value) {
  return any_glob_matches({"", "0", "off", "no", "n", "false", "ignore", "*notfound"},
                          lower_case(value));
}

// CMake's, GoogleTest's and the harness's.
bool is_option_of_a_tool(const std::string& name) {
  return any_glob_matches({"CMAKE_*", "FETCHCONTENT_*", "gtest_*", "gmock_*", "GTEST_*", "*_FOUND"},
                          name) ||
         any_glob_matches(kLibrary.cmake_options, name);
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

class SwitchSearch {
 public:
  SwitchSearch(Configured plain, const TrySwitches& configure)
      : configure_(configure), current_(std::move(plain)) {}

  Strings run() {
    Strings refused;
    while (const auto next = untried()) {
      if (!add(*next)) refused.push_back(*next);
    }
    // One may have needed another that came later.
    if (current_.benchmarks == 0 && !chosen_.empty()) {
      for (const std::string& again : refused) add(again);
    }
    if (current_.benchmarks == 0) return {};
    for (const std::string& one : on_trust_) drop_if_idle(one);
    return chosen_;
  }

 private:
  std::optional<std::string> untried() {
    for (const std::string& one : current_.offered.likely) {
      if (tried_.insert(one).second) return one;
    }
    for (const std::string& one : current_.offered.possible) {
      if (current_.benchmarks == 0 && tried_.insert(one).second) return one;
    }
    return std::nullopt;
  }

  // Says whether the project could be configured with it.
  bool add(const std::string& one) {
    Strings more = chosen_;
    more.push_back(one);
    std::optional<Configured> configured = configure_(more);
    if (!configured) return false;
    const bool helps = configured->benchmarks > current_.benchmarks;
    // Until there is a benchmark, a switch may be the first of two, or bring out the second.
    if (helps || current_.benchmarks == 0) {
      if (!helps) on_trust_.push_back(one);
      chosen_ = std::move(more);
      current_ = std::move(*configured);
    }
    return true;
  }

  void drop_if_idle(const std::string& one) {
    Strings fewer = chosen_;
    std::erase(fewer, one);
    const std::optional<Configured> configured = configure_(fewer);
    if (configured && configured->benchmarks >= current_.benchmarks) chosen_ = std::move(fewer);
  }

  const TrySwitches& configure_;
  Configured current_;
  Strings chosen_;
  Strings on_trust_;
  std::set<std::string> tried_;
};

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

Strings search_switches(Configured plain, const TrySwitches& configure) {
  return SwitchSearch(std::move(plain), configure).run();
}

}  // namespace flopgate
