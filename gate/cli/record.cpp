#include "pipeline/record.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"
#include "pipeline/import.hpp"
#include "report/markup.hpp"
#include "text/printable.hpp"

namespace flopgate {
namespace {

void add_record_command(CLI::App& program, ExitStatus& status) {
  struct Arguments {
    RecordOptions record;
    ImportOptions import;
  };
  const auto arguments = std::make_shared<Arguments>();

  CLI::App& command = *program.add_subcommand(
      "record", "Measure commits beside their parents, and keep the figures in git notes");
  command.footer("Exit status: 0 it stored the records, of broken commits too, 2 an error.");
  add_text_option(command, "range", arguments->record.range,
                  "A commit, or A..B [HEAD; in a workflow, what was pushed]")
      ->type_name("RANGE");
  add_selection_options(command, arguments->record.scope);
  CLI::Option* again = command.add_flag("--again", arguments->record.again,
                                        "Measure a range's commits even if they have a record");
  CLI::Option* import =
      command
          .add_option("--import", arguments->import.paths,
                      "Store this Google Benchmark file instead of measuring, or a folder of "
                      "COMMIT.json; may be repeated")
          ->type_name("PATH")
          ->allow_extra_args(false)
          ->excludes(again, command.get_option("--filter"));
  add_text_option(command, "--machine", arguments->import.machine,
                  "The name of the machine that wrote the imported files [from their context]")
      ->type_name("NAME")
      ->needs(import);

  command.callback([arguments, &status] {
    const auto say = [](const std::string& line) { print(inert_in_logs(printable(line)) + "\n"); };
    if (arguments->import.paths.empty()) {
      run_record(arguments->record, say);
    } else {
      const Strings& suites = arguments->record.scope.suites;
      if (suites.size() > 1) throw Error("--import takes one --suite");
      if (!suites.empty()) arguments->import.suite = suites.front();
      arguments->import.commit = arguments->record.range;
      run_import(arguments->import, say);
    }
    status = kPassed;
  });
}

const Subcommand kRecordCommand("record", add_record_command);

}  // namespace
}  // namespace flopgate
