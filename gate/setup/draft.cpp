#include "setup/init.hpp"
#include "text/glob.hpp"

namespace flopgate {
namespace {

constexpr const char* kDraftOpening =
    R"(# What flopgate builds, runs and allows. Its docs/configuration.md has every key.
# Tolerances and exclusions come from the base commit, so a change to them applies once merged.

# Run in a copy of each commit. {build} is that commit's build folder.
[build]
)";

constexpr const char* kDraftTime = R"(
[time]
# How much slower a benchmark may get. `flopgate calibrate` prints what a machine can hold.
tolerance = "5%"

# A rule sets more for some benchmarks. Later rules override earlier ones.
# [[rule]]
# match = "gemm/*"
# tolerance = "3%"
# flops = "2*m*n*k"   # the exact count, from the arguments in gemm/m:64/n:64/k:64
)";

std::string as_comment(const std::string& text) {
  return "# " + printable(text.substr(0, text.find('\n'))) + "\n";
}

std::string suite_text(const DraftSuite& suite) {
  std::string text =
      fmt::format("[[suite]]\nname = {}\nexecutable = {}\n", toml_string(suite.target.name),
                  toml_string(suite.target.executable));
  if (suite.excluded.empty()) return text;
  text += "# These did not run, and are not gated. Mend each, and take it off the list.\n";
  text += "exclude = [\n";
  for (const auto& [name, why] : suite.excluded) {
    text += fmt::format("  {}, {}", toml_string(glob_escape(name)), as_comment(why));
  }
  return text + "]\n";
}

std::string rules_text(const DraftSuite& suite) {
  std::string text;
  for (const std::string& name : suite.without_count) {
    text += fmt::format(
        "\n[[rule]]\nsuite = {}\nmatch = {}\n"
        "flops_counter = false # no steady count; for a rate, write flops_rate = \"flops\"\n",
        toml_string(suite.target.name), toml_string(glob_escape(name)));
  }
  return text;
}

}  // namespace

std::string Draft::configure_command() const {
  return "cmake -S " + shell_word(source_folder) + " -B {build} -DCMAKE_BUILD_TYPE=Release" +
         shell_arguments(cmake_arguments);
}

std::string Draft::build_command(const Strings& targets) const {
  return (is_multi_config ? "cmake --build {build} --config Release --target"
                          : "cmake --build {build} --target") +
         shell_arguments(targets);
}

std::string Draft::text() const {
  Strings targets;
  for (const DraftSuite& suite : suites) targets.push_back(suite.target.name);
  std::string text = kDraftOpening;
  text += fmt::format("commands = [\n  {},\n  {},\n]\n", toml_string(configure_command()),
                      toml_string(build_command(targets)));
  text +=
      "\n# A " + kLibrary.title + " program. For a new one, add a suite here and its target above.";
  for (const DraftSuite& suite : suites) text += "\n" + suite_text(suite);
  if (!left_out.empty()) text += "\n# These targets are not gated:\n";
  for (const auto& [target, why] : left_out) text += as_comment(fmt::format("{}: {}", target, why));
  text += kDraftTime;
  for (const DraftSuite& suite : suites) text += rules_text(suite);
  return text;
}

}  // namespace flopgate
