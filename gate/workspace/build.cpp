#include "workspace/build.hpp"

#include <algorithm>

#include "os/interrupt.hpp"
#include "os/machine.hpp"

namespace flopgate {
namespace {

constexpr std::size_t kLogLinesShown = 25;
constexpr std::uint64_t kLogBytesRead = 64 * 1024;

struct FailedCommand {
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

std::optional<FailedCommand> run_commands(const Workspace& workspace, const BuildConfig& config,
                                          const Placeholders& places,
                                          const Environment& environment) {
  write_file(workspace.log(), "");
  const Stopwatch stopwatch;
  for (const std::string& command : config.commands) {
    const Finished finished = run({.arguments = {"sh", "-ec", expand_in_shell(command, places)},
                                   .folder = workspace.checkout(),
                                   .environment = environment,
                                   .time_limit = config.timeout_seconds - stopwatch.seconds(),
                                   .log = workspace.log()});
    if (!finished.ok()) return FailedCommand{command, finished};
  }
  return std::nullopt;
}

std::string stamp_of_build(const Workspace& workspace) {
  return workspace.stamp_of_outputs(!tracks_dependencies(workspace.build_folder()));
}

// Builds upon the last build if that is sound, and says whether it did.
bool prepare_build_folder(const Workspace& workspace, const Config& config,
                          const std::string& recipe) {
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

class Builder {
 public:
  Builder(const Workspace& workspace, const Config& config, Progress& progress)
      : workspace_(workspace),
        config_(config),
        progress_(progress),
        environment_(workspace.environment(config.build.env)),
        settings_(config.build.commands) {
    environment_.emplace("CMAKE_BUILD_PARALLEL_LEVEL", std::to_string(usable_cores()));
    toolchain_ = toolchain_of(config.build.commands, environment_);
    add_ccache(environment_, workspace, config.build.commands, toolchain_);
    for (const auto& [name, value] : config.build.env) {
      settings_.push_back(fmt::format("{}={}", name, value));
    }
  }

  void build(BuildMode mode) {
    if (mode != BuildMode::kAfresh) {
      const bool reused = prepare_build_folder(workspace_, config_, recipe());
      if (attempt(workspace_.placeholders(), environment_)) return record();
      // Leftovers must not fail the head, but a compiler is taken at its word, so that a typo costs
      // no full rebuild.
      const bool is_plain = !reused || contains(end_of_log(workspace_), " error: ");
      if (mode == BuildMode::kOnce && !fault() && (is_plain || failure_->finished.timed_out)) {
        give_up();
      }
    }
    // What {shared} holds may be damaged too. A build that needs it gets it back afterwards.
    if (mode != BuildMode::kOnce && mentions(settings_, "{shared}") &&
        attempt_afresh(workspace_.folder() / "shared")) {
      return;
    }
    if (!attempt_afresh(workspace_.placeholders().at("{shared}"))) give_up();
    record();
  }

 private:
  // It covers the outputs, so a build that anything has touched since is not built upon.
  std::string recipe() const {
    return recipe_of(settings_, environment_, toolchain_, workspace_.build_folder()) +
           stamp_of_build(workspace_);
  }

  void record() { workspace_.record_build(recipe()); }

  bool attempt(const Placeholders& places, const Environment& environment) {
    failure_ = run_commands(workspace_, config_.build, places, environment);
    return !failure_;
  }

  bool attempt_afresh(const fs::path& shared) {
    progress_.stage("building the " + workspace_.side() + " again from scratch");
    workspace_.clean();
    fs::create_directories(shared);
    Placeholders places = workspace_.placeholders();
    places["{shared}"] = shared;
    Environment environment = environment_;
    for (const auto& [name, value] : config_.build.env) {
      if (contains(value, "{shared}")) environment[name] = expand_plain(value, places);
    }
    environment["CCACHE_RECACHE"] = "1";
    return attempt(places, environment);
  }

  std::optional<std::string> fault() const {
    return machine_fault_in(failure_->finished, read_file_end(workspace_.log(), kLogBytesRead));
  }

  [[noreturn]] void give_up() {
    const Finished& finished = failure_->finished;
    const std::string how =
        finished.timed_out
            ? fmt::format("timed out after the {:g} s that timeout under [build] allows",
                          config_.build.timeout_seconds)
            : finished.failure;
    const std::string account =
        fmt::format("{} {}; the whole log is {}\n{}", shell_word(failure_->command), how,
                    workspace_.log().string(), end_of_log(workspace_));
    if (const auto cause = fault()) {
      throw MachineFault("this machine cannot build the {} ({}): {}", workspace_.side(), *cause,
                         account);
    }
    require_disk_space(workspace_.folder());
    if (finished.exit_status > 0) record();
    throw BuildFailure(fmt::format("the {} does not build: {}", workspace_.side(), account),
                       finished.timed_out);
  }

  const Workspace& workspace_;
  const Config& config_;
  Progress& progress_;
  Environment environment_;
  Strings settings_;
  std::string toolchain_;
  std::optional<FailedCommand> failure_;
};

}  // namespace

SuspendedBuild::SuspendedBuild(Workspace workspace) : workspace_(std::move(workspace)) {
  const std::string recipe = workspace_.take_recipe().value_or("");
  const std::string stamp = stamp_of_build(workspace_);
  if (recipe.ends_with(stamp) && !workspace_.was_edited())
    inputs_ = recipe.substr(0, recipe.size() - stamp.size());
}

void SuspendedBuild::resume() const {
  if (inputs_) workspace_.record_build(*inputs_ + stamp_of_build(workspace_));
}

void build(const Workspace& workspace, const Config& config, BuildMode mode, Progress& progress) {
  if (config.build.commands.empty()) return;
  progress.stage("building the " + workspace.side());
  Builder(workspace, config, progress).build(mode);
}

}  // namespace flopgate
