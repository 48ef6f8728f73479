#include "pipeline/compare.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

void add_compare_command(CLI::App& program, ExitStatus& status) {
  struct Arguments {
    CompareOptions options;
    Outputs outputs;
  };
  const auto arguments = std::make_shared<Arguments>();
  CompareOptions& options = arguments->options;

  CLI::App& command = *program.add_subcommand("compare", "Judge two Google Benchmark JSON files");
  command.add_option("base", options.base, "The results before")->type_name("FILE")->required();
  command.add_option("head", options.head, "The results after")->type_name("FILE")->required();
  add_parsed_option(command, "--tolerance", options.tolerance, parse_percent,
                    "How much slower a benchmark may be [5%]")
      ->type_name("PERCENT");
  add_parsed_option(command, "--floor", options.floor_nanoseconds, parse_nanoseconds,
                    "A difference that is too small to matter, such as 0.5ns")
      ->type_name("TIME");
  CLI::Option* config = add_text_option(command, "--config", options.config,
                                        "A flopgate.toml whose rules apply to both files");
  config->type_name("FILE");
  add_text_option(command, "--suite", options.suite, "The suite of that config they come from")
      ->type_name("NAME")
      ->needs(config);
  arguments->outputs.add_options(command);

  command.callback([arguments, &options, &status] {
    status = arguments->outputs.deliver([&](Report& report) { run_compare(options, report); },
                                        {options.base, options.head, options.config.value_or("")});
  });
}

const Subcommand kCompareCommand("compare", add_compare_command);

}  // namespace
}  // namespace flopgate
