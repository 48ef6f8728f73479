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
  const PushPlan plan = plan_push(find_repository(fs::current_path()), refs);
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

Strings selection_as_options(const Scope& scope) {
  Strings options;
  for (const std::string& suite : scope.suites) options.push_back("--suite=" + suite);
  for (const std::string& filter : scope.filters) options.push_back("--filter=" + filter);
  return options;
}

const Subcommand kHook("hook", "Check commits before they are pushed", [](CLI::App& hook) {
  const auto arguments = std::make_shared<HookArguments>();
  hook.require_subcommand(1);
  add_selection_options(*hook.add_subcommand("install", "Add a pre-push hook to this repository"),
                        arguments->scope);
  hook.add_subcommand("uninstall", "Remove that hook");
  CLI::App& check = *hook.add_subcommand("run", "Check the refs that git gives a pre-push hook");
  add_selection_options(check, arguments->scope);
  check.add_option("remote", arguments->remote, "The hook's own arguments")->type_name("REMOTE");
  return [arguments, &hook] {
    if (hook.got_subcommand("run")) return check_push(*arguments);
    const fs::path root = find_repository(fs::current_path());
    print(printable(hook.got_subcommand("install")
                        ? install_hook(root, fs::read_symlink("/proc/self/exe"),
                                       selection_as_options(arguments->scope))
                        : uninstall_hook(root)) +
          "\n");
    return kPassed;
  };
});

}  // namespace

}  // namespace flopgate
