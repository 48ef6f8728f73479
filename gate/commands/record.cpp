#include "commands/outputs.hpp"
#include "history/past.hpp"
#include "text/markup.hpp"

namespace flopgate {
namespace {

const Subcommand kRecord(
    "record", "Measure commits beside their parents, and keep the figures in git notes",
    [](CLI::App& command) {
      struct Arguments {
        RecordOptions record;
        ImportOptions import;
      };
      const auto arguments = std::make_shared<Arguments>();

      command.footer("Exit status: 0 it stored the records, of broken commits too, 2 an error.");
      add_text_option(command, "range", "RANGE", arguments->record.range,
                      "A commit, or A..B [HEAD; in a workflow, what was pushed]");
      add_selection_options(command, arguments->record.scope);
      CLI::Option* again = command.add_flag("--again", arguments->record.again,
                                            "Measure a range's commits even if they have a record");
      CLI::Option* import =
          command
              .add_option("--import", arguments->import.paths,
                          "Store this file of results instead of measuring, or a folder of "
                          "COMMIT.json; may be repeated")
              ->type_name("PATH")
              ->allow_extra_args(false)
              ->excludes(again, command.get_option("--filter"));
      add_text_option(command, "--machine", "NAME", arguments->import.machine,
                      "The name of the machine that wrote the imported files [from their context]")
          ->needs(import);

      return [arguments] {
        const auto say = [](const std::string& line) {
          print(inert_in_logs(printable(line)) + "\n");
        };
        if (arguments->import.paths.empty()) {
          run_record(arguments->record, say);
        } else {
          const Strings& suites = arguments->record.scope.suites;
          if (suites.size() > 1) throw Error("--import takes one --suite");
          if (!suites.empty()) arguments->import.suite = suites.front();
          arguments->import.commit = arguments->record.range;
          run_import(arguments->import, say);
        }
        return kPassed;
      };
    });

}  // namespace

}  // namespace flopgate
