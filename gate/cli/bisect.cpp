#include "pipeline/bisect.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"
#include "report/bisection.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

ExitStatus bisect_into(const OutputFiles& outputs, const BisectOptions& options) {
  outputs.claim();
  Bisection bisection;
  try {
    run_bisect(options, bisection);
  } catch (const std::exception& error) {
    bisection.result = Bisection::Result::kError;
    bisection.errors.emplace_back(error.what());
  }
  outputs.write([&](OutputFormat) { return bisection_json(bisection); }, bisection.errors);
  outputs.show(bisection_terminal(bisection));
  if (!bisection.errors.empty()) throw Error("{}", join(bisection.errors, "\n"));
  return bisection.result == Bisection::Result::kFound ? kPassed : kFailed;
}

void add_bisect_command(CLI::App& program, ExitStatus& status) {
  struct Arguments {
    BisectOptions options;
    std::optional<std::string> good;
    std::optional<std::string> bad;
    std::string metric;
    OutputFiles outputs;
  };
  const auto arguments = std::make_shared<Arguments>();

  CLI::App& command = *program.add_subcommand(
      "bisect", "Find the commit that slowed a benchmark or changed its FLOPs");
  command.footer("Exit status: 0 it found the commit, 1 it found none or a range, 2 an error.");
  add_text_option(command, "--good", arguments->good, "A commit from before the change")
      ->type_name("REV")
      ->required();
  add_text_option(command, "--bad", arguments->bad, "A later commit that has it [HEAD]")
      ->type_name("REV");
  add_selection_options(command, arguments->options.scope);
  command.add_option("--metric", arguments->metric, "What to follow [flops if they differ]")
      ->transform(CLI::IsMember({"time", "flops"}, CLI::ignore_case));
  add_parsed_option(command, "--tolerance", arguments->options.tolerance, parse_percent,
                    "The slowdown from good to bad that counts as none [the benchmark's tolerance]")
      ->type_name("PERCENT");
  arguments->outputs.add_options(command, OutputFormat::kJson);

  command.callback([arguments, &status] {
    BisectOptions& options = arguments->options;
    options.good = arguments->good.value();
    options.bad = arguments->bad.value_or("HEAD");
    options.follows_time = arguments->metric != "flops";
    options.follows_flops = arguments->metric != "time";
    status = bisect_into(arguments->outputs, options);
  });
}

const Subcommand kBisectCommand("bisect", add_bisect_command);

}  // namespace
}  // namespace flopgate
