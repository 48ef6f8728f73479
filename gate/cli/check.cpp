#include "pipeline/check.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"
#include "verdict/sharding.hpp"

namespace flopgate {
namespace {

void add_check_command(CLI::App& program, ExitStatus& status) {
  struct Arguments {
    CheckOptions options;
    std::string against = "base";
    Outputs outputs;
  };
  const auto arguments = std::make_shared<Arguments>();
  Scope& scope = arguments->options.scope;

  CLI::App& command = *program.add_subcommand("check", "Build base and head, measure, and judge");
  add_base_option(command, scope);
  add_head_option(command, scope);
  add_selection_options(command, scope);
  command.add_option("--against", arguments->against, "What time is held against [base]")
      ->transform(CLI::IsMember({"base", "stored"}, CLI::ignore_case));
  add_parsed_option(command, "--shard", scope.shard, parse_shard,
                    "Do only this part of the work; flopgate report joins the parts")
      ->type_name("I/N");
  arguments->outputs.add_options(command);

  command.callback([arguments, &status] {
    CheckOptions& options = arguments->options;
    options.against_stored = arguments->against == "stored";
    options.scope.drift = !options.against_stored;
    options.scope.outputs = arguments->outputs.files();
    // And whatever file the shell sends our output to.
    for (const char* stream : {"/dev/stdout", "/dev/stderr"}) {
      std::error_code no_file;
      const fs::path file = fs::canonical(stream, no_file);
      if (!no_file) options.scope.outputs.push_back(file);
    }
    status = arguments->outputs.deliver([&](Report& report) { run_check(options, report); });
  });
}

const Subcommand kCheckCommand("check", add_check_command);

}  // namespace
}  // namespace flopgate
