#include "pipeline/calibrate.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"
#include "report/calibration.hpp"
#include "system/machine.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

void add_calibrate_command(CLI::App& program, ExitStatus& status) {
  struct Arguments {
    Scope scope;
    std::optional<double> nanoseconds_each;
  };
  const auto arguments = std::make_shared<Arguments>();

  CLI::App& command = *program.add_subcommand(
      "calibrate", "Print the smallest tolerances that this machine can hold, as rules");
  add_head_option(command, arguments->scope);
  add_selection_options(command, arguments->scope);
  add_parsed_option(command, "--each", arguments->nanoseconds_each, parse_nanoseconds,
                    "The time to spend on each benchmark, now and at most in a check [5s]")
      ->type_name("TIME");

  command.callback([arguments, &status] {
    const double seconds = arguments->nanoseconds_each.value_or(5e9) / kNanosecondsPerSecond;
    print(render_calibration(run_calibrate(arguments->scope, seconds), machine_fingerprint()));
    status = kPassed;
  });
}

const Subcommand kCalibrateCommand("calibrate", add_calibrate_command);

}  // namespace
}  // namespace flopgate
