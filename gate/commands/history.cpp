#include "commands/outputs.hpp"
#include "history/past.hpp"

namespace flopgate {
namespace {

const Subcommand kHistory(
    "history", "List the recorded commits that changed a benchmark's time or its FLOPs",
    [](CLI::App& command) {
      struct Arguments {
        std::optional<std::string> range;
        Scope scope;
        OutputFiles outputs;
      };
      const auto arguments = std::make_shared<Arguments>();

      command.footer("Exit status: 0 whatever it finds, 2 if there is no record.");
      add_text_option(command, "range", "RANGE", arguments->range,
                      "A..B, or the last commit to show [HEAD]");
      add_selection_options(command, arguments->scope);
      arguments->outputs.add_options(command);

      return [arguments] {
        const OutputFiles& outputs = arguments->outputs;
        outputs.claim();
        History history;
        try {
          run_history(history, arguments->range, arguments->scope);
        } catch (const std::exception& error) {
          history.errors.push_back(printable_lines(error.what()));
        }
        outputs.write(history, {history_json, history_markdown, history_html, history_junit});
        outputs.show(history_terminal(history));
        if (!history.errors.empty()) throw Error("{}", join(history.errors, "\n"));
        return kPassed;
      };
    });

}  // namespace
}  // namespace flopgate
