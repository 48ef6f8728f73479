#include <memory>

#include "commands/commands.hpp"
#include "commands/outputs.hpp"
#include "history/pages.hpp"
#include "history/past.hpp"

namespace flopgate {
namespace {

std::string history_as(OutputFormat format, const History& history) {
  switch (format) {
    case OutputFormat::kMarkdown:
      return history_markdown(history);
    case OutputFormat::kHtml:
      return history_html(history);
    case OutputFormat::kJunit:
      return history_junit(history);
    case OutputFormat::kJson:
      break;
  }
  return history_json(history);
}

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
        History history = run_history(arguments->range, arguments->scope);
        outputs.write([&](OutputFormat format) { return history_as(format, history); },
                      history.errors);
        outputs.show(history_terminal(history));
        if (!history.errors.empty()) throw Error("{}", join(history.errors, "\n"));
        return kPassed;
      };
    });

}  // namespace
}  // namespace flopgate
