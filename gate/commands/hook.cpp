#include <cstdio>
#include <iostream>

#include "commands/outputs.hpp"
#include "history/past.hpp"
#include "judge/judge.hpp"
#include "setup/hook.hpp"

namespace flopgate {
namespace {

struct HookArguments {
  Scope scope;
  Strings remote;
  Strings bases;
};

void tell_pusher(const std::string& line) {
  std::fprintf(stderr, "flopgate: %s\n", printable(line).c_str());
}

std::vector<PushedRef> refs_being_pushed(const HookArguments& arguments) {
  // pre-commit has read the input itself, and passes no arguments on.
  if (arguments.remote.empty() && environment_value("PRE_COMMIT")) {
    return {pre_commit_ref(current_environment())};
  }
  if (isatty(STDIN_FILENO) != 0) {
    throw Error("this reads the refs that git gives a pre-push hook; by hand, run: flopgate check");
  }
  return read_pushed_refs(std::cin);
}

ExitStatus check_push(const HookArguments& arguments) {
  const std::vector<PushedRef> refs = refs_being_pushed(arguments);
  if (refs.empty()) return kPassed;
  const fs::path root = find_repository(fs::current_path());
  for (const std::string& base : unknown_bases(root, arguments.bases)) {
    tell_pusher("--base " + base + " names no branch or commit here, and is left out");
  }
  const PushPlan plan = plan_push(root, refs, arguments.bases);
  for (const std::string& reason : plan.skipped) tell_pusher("not checked: " + reason);

  ExitStatus worst = kPassed;
  Strings stopped_by;
  for (const PushCheck& check : plan.checks) {
    tell_pusher(fmt::format("checking {} ({}) against {} ({})", check.ref, check.head,
                            check.base_is, check.base));
    Scope scope = arguments.scope;
    scope.revisions = {check.base, check.head};
    scope.drift = true;
    const ExitStatus status =
        Outputs().deliver([&] { return judge(with_trends(gather_evidence(scope, false))); });
    if (status != kPassed) stopped_by.push_back(check.ref);
    worst = std::max(worst, status);
  }
  if (!stopped_by.empty()) {
    tell_pusher("the push is stopped by " + join(stopped_by, ", ") +
                "; to push all the same: git push --no-verify");
  }
  return worst;
}

std::string install_with(const fs::path& root, const HookArguments& arguments) {
  if (const Strings unknown = unknown_bases(root, arguments.bases); !unknown.empty()) {
    throw Error("--base {} names no branch or commit here; fix the name, or fetch it",
                unknown.front());
  }
  Strings options;
  for (const std::string& base : arguments.bases) options.push_back("--base=" + base);
  for (const std::string& suite : arguments.scope.suites) options.push_back("--suite=" + suite);
  for (const std::string& filter : arguments.scope.filters) options.push_back("--filter=" + filter);
  return install_hook(root, fs::read_symlink("/proc/self/exe"), options);
}

void add_hook_options(CLI::App& command, HookArguments& arguments) {
  command
      .add_option("--base", arguments.bases,
                  "Branches that others fork from, besides the default one; may be repeated")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  add_selection_options(command, arguments.scope);
}

const Subcommand kHook("hook", "Check commits before they are pushed", [](CLI::App& hook) {
  const auto arguments = std::make_shared<HookArguments>();
  hook.require_subcommand(1);
  add_hook_options(*hook.add_subcommand("install", "Add a pre-push hook to this repository"),
                   *arguments);
  hook.add_subcommand("uninstall", "Remove that hook");
  CLI::App& check = *hook.add_subcommand("run", "Check the refs that git gives a pre-push hook");
  add_hook_options(check, *arguments);
  check.add_option("remote", arguments->remote, "The hook's own arguments")->type_name("REMOTE");
  return [arguments, &hook] {
    if (hook.got_subcommand("run")) return check_push(*arguments);
    const fs::path root = find_repository(fs::current_path());
    print(printable(hook.got_subcommand("install") ? install_with(root, *arguments)
                                                   : uninstall_hook(root)) +
          "\n");
    return kPassed;
  };
});

}  // namespace

}  // namespace flopgate
