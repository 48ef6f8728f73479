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
        std::optional<std::string> undo;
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
      add_text_option(command, "--commit-key", "KEY", arguments->import.commit_key,
                      "The key of a file's context that holds its commit [such as git_commit]")
          ->needs(import)
          ->excludes("range");
      command
          .add_option(
              "--context", arguments->import.keys,
              "Keys of the context to count as toolchain, besides *compiler*; may be repeated")
          ->type_name("GLOB")
          ->allow_extra_args(false)
          ->needs(import);
      command
          .add_flag("--replace", arguments->import.replaces,
                    "Drop earlier imports of these commits, machines and suites")
          ->needs(import);
      command
          .add_flag("--skip-bad", arguments->import.skips_bad,
                    "Leave out files that cannot be read, or whose commit is not here")
          ->needs(import);
      add_text_option(command, "--undo-import", "ID", arguments->undo,
                      "Remove the records of the import that printed this, or of all")
          ->excludes(import, again)
          ->excludes("range", "--suite", "--filter");

      return [arguments] {
        const auto say = [](const std::string& line) {
          print(inert_in_logs(printable(line)) + "\n");
        };
        if (arguments->undo) {
          undo_import(*arguments->undo, say);
        } else if (arguments->import.paths.empty()) {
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
