#include "setup/hook.hpp"
#include "text/glob.hpp"
#include "text/shell.hpp"
#include "workspace/git.hpp"

namespace flopgate {
namespace {

// A graphical client may lack the user's PATH, and a shared hook another user's path.
constexpr const char* kHookTemplate = R"(#!/bin/sh
# flopgate's pre-push hook, format 1. `flopgate hook uninstall` removes it.
flopgate={program}
[ -x "$flopgate" ] || flopgate=$(command -v flopgate) || {
  echo "pre-push: flopgate is not installed; to push unchecked: git push --no-verify" >&2
  exit 2
}
exec "$flopgate" hook run{options} -- "$@"
)";

// Not through Git, which turns hooks off by moving their folder.
Finished ask_about_hooks(const fs::path& root, Strings arguments) {
  arguments.insert(arguments.begin(), "git");
  return run({.arguments = std::move(arguments),
              .folder = root,
              .environment = environment_without_git(),
              .time_limit = 60});
}

fs::path hook_path(const fs::path& root) {
  const Finished finished = ask_about_hooks(root, {"rev-parse", "--git-path", "hooks"});
  if (!finished.ok()) throw Error("git does not say where hooks go: {}", trim(finished.err));
  return (root / finished.out.substr(0, finished.out.size() - 1) / "pre-push").lexically_normal();
}

bool is_shared_with_others(const fs::path& root) {
  const Strings answer =
      split(ask_about_hooks(root, {"config", "-z", "--show-scope", "--path", "core.hooksPath"}).out,
            '\0');
  return answer.size() == 2 && answer[0] != "local" && answer[0] != "worktree" &&
         !fs::path(answer[1]).lexically_normal().is_relative();
}

bool is_our_hook(const fs::path& path) {
  if (!fs::is_regular_file(fs::symlink_status(path))) return false;
  const std::string text = replace_all(read_file(path), "\r\n", "\n");
  const std::string shape =
      expand_plain(glob_escape(kHookTemplate), {{"{program}", "*"}, {"{options}", "*"}});
  return glob_matches(shape, text) &&
         std::ranges::count(text, '\n') == std::ranges::count(shape, '\n');
}

[[noreturn]] void refuse_other_hook(const fs::path& path, const Strings& options) {
  const std::string text = fs::is_regular_file(path) ? read_file(path) : "";
  if (contains(text, "pre-commit.com")) {
    throw Error(
        "{} belongs to pre-commit, and stays as it is. Add flopgate to .pre-commit-config.yaml "
        "instead, as docs/hook.md shows",
        path.string());
  }
  throw Error(
      "{} is another hook, or was edited, and stays as it is. For a shell script to run flopgate "
      "too, put these lines at its start:\n"
      "  refs=$(cat)\n"
      "  printf '%s\\n' \"$refs\" | flopgate hook run{} -- \"$@\" || exit\n"
      "and give $refs in the same way to any command of it that reads its input",
      path.string(), shell_arguments(options));
}

}  // namespace

std::string hook_script(const fs::path& program, const Strings& options) {
  const Placeholders values = {{"{program}", shell_word(program.string())},
                               {"{options}", shell_arguments(options)}};
  for (const auto& [name, value] : values) {
    if (contains(value, "\n")) throw Error("a hook cannot hold a line break, as in {}", value);
  }
  return expand_plain(kHookTemplate, values);
}

std::string install_hook(const fs::path& root, const fs::path& program, const Strings& options) {
  const fs::path path = hook_path(root);
  const fs::path folder = path.parent_path();
  const std::string own_folder =
      fmt::format("to give this repository hooks of its own instead: git config core.hooksPath {}",
                  shell_word((Git{root}.path("--git-common-dir") / "hooks").string()));
  if (fs::exists(folder) && !fs::is_directory(folder)) {
    throw Error("hooks are off, as {} is no folder; {}", folder.string(), own_folder);
  }
  if (is_shared_with_others(root)) {
    throw Error(
        "all your repositories share the hooks in {}, so nothing was written. Call `flopgate hook "
        "run` from a hook there, as docs/hook.md shows; or, {}",
        folder.string(), own_folder);
  }
  const bool is_there = fs::exists(fs::symlink_status(path));
  if (is_there && !is_our_hook(path)) refuse_other_hook(path, options);
  replace_file(path, hook_script(program, options));
  fs::permissions(path, fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::add);
  return fmt::format("{} {}", is_there ? "updated" : "installed", path.string());
}

std::string uninstall_hook(const fs::path& root) {
  const fs::path path = hook_path(root);
  if (!fs::exists(fs::symlink_status(path))) return "there is no hook at " + path.string();
  if (!is_our_hook(path)) {
    throw Error("{} is another hook, or was edited, and stays as it is", path.string());
  }
  fs::remove(path);
  return "removed " + path.string();
}

}  // namespace flopgate
