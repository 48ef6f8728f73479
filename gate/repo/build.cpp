#include "repo/build.hpp"

#include <algorithm>

#include "repo/staleness.hpp"
#include "system/interrupt.hpp"
#include "system/machine.hpp"

namespace flopgate {
namespace {

constexpr std::size_t kLogLinesShown = 25;
constexpr std::uint64_t kLogBytesRead = 64 * 1024;

struct BuildFailure {
  std::string command;
  Finished finished;
};

bool mentions(const Strings& commands, std::string_view word) {
  return std::ranges::any_of(commands, [&](const std::string& c) { return contains(c, word); });
}

void add_ccache(Environment& environment, const Workspace& workspace, const Strings& commands,
                const std::string& toolchain) {
  const auto ccache = find_program("ccache", environment);
  if (!ccache) return;
  for (const auto& [name, value] : workspace.cache().ccache_settings()) environment[name] = value;
  // Relative paths let the two sides share objects.
  environment["CCACHE_BASEDIR"] = workspace.folder();
  environment["CCACHE_NOHASHDIR"] = "1";
  // Direct mode overlooks a new header that shadows an old one, and a wrapper hides its compiler.
  environment["CCACHE_NODIRECT"] = "1";
  environment["CCACHE_NAMESPACE"] = toolchain;
  for (const char* language : {"C", "CXX", "CUDA"}) {
    environment.emplace(fmt::format("CMAKE_{}_COMPILER_LAUNCHER", language), *ccache);
  }
  if (!mentions(commands, "cmake")) {
    environment["PATH"] = "/usr/lib/ccache:/usr/lib64/ccache:" + environment["PATH"];
  }
}

std::optional<BuildFailure> run_commands(const Workspace& workspace, const BuildConfig& config,
                                         const Environment& environment) {
  write_file(workspace.log(), "");
  const Stopwatch stopwatch;
  for (const std::string& command : config.commands) {
    const Finished finished =
        run({.arguments = {"sh", "-ec", expand_in_shell(command, workspace.placeholders())},
             .folder = workspace.checkout(),
             .environment = environment,
             .time_limit = config.timeout_seconds - stopwatch.seconds(),
             .log = workspace.log()});
    if (!finished.ok()) return BuildFailure{command, finished};
  }
  return std::nullopt;
}

// Builds upon the last build if that is sound, and says whether it did.
bool prepare_build_folder(Workspace& workspace, const Config& config, const std::string& recipe) {
  const Strings& commands = config.build.commands;
  const bool tracked = tracks_dependencies(workspace.build_folder());
  const bool reads_outside = mentions(commands, "{repo}") || mentions(commands, "{shared}");
  if (workspace.take_recipe() != recipe ||
      (!tracked && (workspace.was_edited() || reads_outside))) {
    workspace.clean();
    return false;
  }
  // CMake's cache would keep old defaults and findings; without it the objects still count.
  fs::remove(workspace.build_folder() / "CMakeCache.txt");
  if (tracked) workspace.clean_checkout();
  return true;
}

std::string end_of_log(const Workspace& workspace) {
  const std::string log = read_file_end(workspace.log(), kLogBytesRead);
  std::string end = last_lines(log, kLogLinesShown);
  if (contains(end, "error")) return end;
  // Parallel jobs, or pages of notes, may have followed the error.
  for (const std::string& line : split(log, '\n')) {
    if (contains(line, "error:")) return last_lines(line, 1) + "\n...\n" + end;
  }
  return end;
}

}  // namespace

void build(Workspace& workspace, const Config& config, Progress& progress) {
  const Strings& commands = config.build.commands;
  if (commands.empty()) return;
  progress.stage("building the " + workspace.side());
  Environment environment = workspace.environment(config.build.env);
  environment.emplace("CMAKE_BUILD_PARALLEL_LEVEL", std::to_string(usable_cores()));
  const std::string toolchain = toolchain_of(commands, environment);
  add_ccache(environment, workspace, commands, toolchain);
  Strings settings = commands;
  for (const auto& [name, value] : config.build.env)
    settings.push_back(fmt::format("{}={}", name, value));
  const auto recipe = [&] {
    return recipe_of(settings, environment, toolchain, workspace.build_folder());
  };

  const bool reused = prepare_build_folder(workspace, config, recipe());
  std::optional<BuildFailure> failure = run_commands(workspace, config.build, environment);
  // Leftovers must not fail a build, though a compiler is taken at its word, so that a typo costs
  // no full rebuild. A broken base excuses the head from being timed, so it always gets a second
  // try.
  const auto deserves_retry = [&] {
    return workspace.side() != "head" || (reused && !contains(end_of_log(workspace), " error: "));
  };
  if (failure && !failure->finished.timed_out && deserves_retry()) {
    progress.stage("building the " + workspace.side() + " again from scratch");
    workspace.clean();
    failure = run_commands(workspace, config.build, environment);
  }
  if (!failure || failure->finished.exit_status > 0) {
    workspace.record_build(recipe());
  } else {
    kill_descendants();
  }
  if (!failure) return;
  const std::string how =
      failure->finished.timed_out
          ? fmt::format("timed out after the {:g} s that timeout under [build] allows",
                        config.build.timeout_seconds)
          : failure->finished.failure;
  throw Error("the {} does not build: {} {}; the whole log is {}\n{}", workspace.side(),
              shell_word(failure->command), how, workspace.log().string(), end_of_log(workspace));
}

}  // namespace flopgate
