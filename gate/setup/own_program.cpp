// `init --command`: builds a program of the user's own, runs it, and proposes its suite.
#include "harness/command/mapping.hpp"
#include "setup/init.hpp"
#include "text/glob.hpp"
#include "workspace/build.hpp"

namespace flopgate {
namespace {

// The first word that neither sets a variable nor belongs to a usual wrapper.
std::string program_word(const std::string& command) {
  for (const std::string& word : split(command, ' ')) {
    if (!any_glob_matches({"", "*=*", "-*", "env", "nice", "taskset", "numactl"}, word) &&
        !all_digits(word.substr(0, 1)))
      return word;
  }
  return command;
}

// How to build it, for a user who has not said. A path into the user's own build folder becomes one
// into each side's.
Strings guessed_build(const Search& search, std::string& command) {
  const auto has = [&](const std::string& file) { return search.sources.files.contains(file); };
  const fs::path repository = search.workspace.placeholders().at("{repo}");
  const std::string first = program_word(command);
  const fs::path program = fs::path(first).lexically_normal();
  if (!contains(command, "{build}") &&
      (!contains(first, "/") || program.is_absolute() || has(program)))
    return {};
  // The sides may share an interpreter, and no build makes it.
  if (fs::exists(repository / program.parent_path().parent_path() / "pyvenv.cfg")) {
    command.replace(command.find(first), first.size(), "{repo}/" + program.string());
    return {};
  }
  for (fs::path folder = program.parent_path(); !folder.empty() && !contains(first, "{");
       folder = folder.parent_path()) {
    if (!fs::exists(repository / folder / "CMakeCache.txt") &&
        !fs::exists(repository / folder / "meson-info") && folder != "build")
      continue;
    if (has("CMakeLists.txt") || has("meson.build"))
      command.replace(command.find(first), first.size(),
                      "{build}/" + program.lexically_relative(folder).string());
    break;
  }
  const std::string arguments = shell_arguments(search.options.arguments);
  if (contains(command, "{build}") && has("CMakeLists.txt"))
    return {"cmake -S . -B {build} -DCMAKE_BUILD_TYPE=Release" + arguments,
            "cmake --build {build}"};
  if (contains(command, "{build}") && has("meson.build"))
    return {"test -e {build}/build.ninja || meson setup {build} --buildtype=release" + arguments,
            "ninja -C {build}"};
  if (has("Cargo.toml")) return {"cargo build --release"};
  if (has("Makefile") || has("makefile") || has("GNUmakefile"))
    return {"make " + shell_word(program.string())};
  throw Error("{} is not in the repository, so each commit must build it; say how with --build",
              first);
}

}  // namespace

Discovery discover_command(const Search& search) {
  std::string command(trim(*search.options.command));
  Draft draft{search.options.build.empty() ? guessed_build(search, command) : search.options.build};
  const Strings words = split(command, ' ');
  const auto script = std::ranges::find_if(words, [](const std::string& word) {
    return word.ends_with(".py") || word.ends_with(".sh");
  });
  const std::string name =
      fs::path(script != words.end() ? printable(*script) : program_name(command)).stem();
  BenchmarkTarget& target = draft.suites.emplace_back().target;
  const std::string keys = fmt::format("command = {}\n", toml_string(command));
  target = {name.empty() ? "main" : name, "", "command", keys + "read = \"none\"\n"};

  const Config config = parse_config(draft.text(), kConfigFile);
  build(search.workspace, config, BuildMode::kOnce, search.progress);
  search.progress.stage("running " + command);
  const Listing listing = list_benchmarks(search.workspace, config, {});
  const Program& program = *listing.benchmarks.at(0).program;
  const auto printed = [&] {
    Finished finished =
        in_context(command, [&] { return run_to_list(program.command, *program.harness); });
    return Printed{std::move(finished.out), std::move(finished.err)};
  };
  const Printed first = printed();
  const Printed second = printed();
  target.keys = keys + in_context("its output", [&] { return propose_mapping(first, second); });
  return {std::move(draft)};
}

}  // namespace flopgate
