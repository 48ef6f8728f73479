#include "workspace/git.hpp"

namespace flopgate {
namespace {

// Only fetching the blobs that a partial clone lacks can take long.
constexpr double kGitTimeLimit = 1800;

Finished run_git(const Git& git, const Strings& arguments) {
  Command command{.arguments = {"git", "-c", "core.hooksPath=/dev/null", "-c",
                                "core.fsmonitor=", "--no-optional-locks"},
                  .folder = git.folder,
                  .environment = environment_without_git(),
                  .time_limit = kGitTimeLimit,
                  .input = git.input};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  for (const auto& [name, value] : git.extra_environment) command.environment[name] = value;
  Finished finished = run(command);
  // A failure is often taken for an answer, such as "there is no such commit".
  if (const auto fault = finished.ok() ? std::nullopt : machine_fault_in(finished, finished.err)) {
    throw MachineFault("git {} {}: {}", join(arguments, " "), finished.failure, *fault);
  }
  return finished;
}

std::string without_line_feed(std::string text) {
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

}  // namespace

std::string Git::output(const Strings& arguments) const {
  Finished finished = run_git(*this, arguments);
  if (!finished.ok()) {
    throw Error("git {} {} in {}\n{}", join(arguments, " "), finished.failure, folder.string(),
                last_lines(finished.err, 10));
  }
  return std::move(finished.out);
}

std::optional<std::string> Git::answer(const Strings& arguments) const {
  const Finished finished = run_git(*this, arguments);
  if (!finished.ok()) return std::nullopt;
  return without_line_feed(finished.out);
}

fs::path Git::path(const std::string& question) const {
  return fs::weakly_canonical(folder / without_line_feed(output({"rev-parse", question})));
}

fs::path find_repository(const fs::path& folder) {
  const Finished finished = run_git({folder}, {"rev-parse", "--show-toplevel"});
  if (!finished.ok()) {
    throw Error("this command needs a git working tree, and git finds none at {}\n{}",
                folder.string(), last_lines(finished.err, 10));
  }
  return without_line_feed(finished.out);
}

Environment environment_without_git() {
  Environment environment = current_environment();
  for (const char* name :
       {"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX",
        "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_IMPLICIT_WORK_TREE",
        "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_CONFIG", "GIT_INTERNAL_SUPER_PREFIX"}) {
    environment.erase(name);
  }
  return environment;
}

}  // namespace flopgate
