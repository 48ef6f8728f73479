#include "pipeline/history.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"
#include "report/history_html.hpp"
#include "report/history_json.hpp"
#include "report/history_text.hpp"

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

void add_history_command(CLI::App& program, ExitStatus& status) {
  struct Arguments {
    std::optional<std::string> range;
    Scope scope;
    OutputFiles outputs;
  };
  const auto arguments = std::make_shared<Arguments>();

  CLI::App& command = *program.add_subcommand(
      "history", "List the recorded commits that changed a benchmark's time or its FLOPs");
  command.footer("Exit status: 0 whatever it finds, 2 if there is no record.");
  add_text_option(command, "range", arguments->range, "A..B, or the last commit to show [HEAD]")
      ->type_name("RANGE");
  add_selection_options(command, arguments->scope);
  arguments->outputs.add_options(command);

  command.callback([arguments, &status] {
    const OutputFiles& outputs = arguments->outputs;
    outputs.claim();
    History history = run_history(arguments->range, arguments->scope);
    outputs.write([&](OutputFormat format) { return history_as(format, history); }, history.errors);
    outputs.show(history_terminal(history));
    if (!history.errors.empty()) throw Error("{}", join(history.errors, "\n"));
    status = kPassed;
  });
}

const Subcommand kHistoryCommand("history", add_history_command);

}  // namespace
}  // namespace flopgate
