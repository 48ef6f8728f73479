#include "pipeline/fetch.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"
#include "text/printable.hpp"

namespace flopgate {
namespace {

void add_fetch_command(CLI::App& program, ExitStatus& status) {
  const auto scope = std::make_shared<Scope>();
  CLI::App& command = *program.add_subcommand(
      "fetch", "Fetch what a check needs, so that the check can run without credentials");
  add_base_option(command, *scope);
  add_head_option(command, *scope);

  command.callback([scope, &status] {
    const auto [base, warnings] = run_fetch(scope->revisions);
    for (const std::string& warning : warnings) warn(printable_lines(warning));
    print(base.commit
              ? fmt::format("the base is {} ({})\n", *base.commit, printable(base.description))
              : "there is no base\n");
    status = kPassed;
  });
}

const Subcommand kFetchCommand("fetch", add_fetch_command);

}  // namespace
}  // namespace flopgate
