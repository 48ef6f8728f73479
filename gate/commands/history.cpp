#include "commands/outputs.hpp"
#include "history/past.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

std::size_t parse_top(const std::string& text) {
  const std::string digits(trim(text));
  if (!all_digits(digits) || digits.size() > 9 || std::stoul(digits) == 0) {
    throw Error("'{}' is no number of commits, such as 10", text);
  }
  return std::stoul(digits);
}

const Subcommand kHistory(
    "history", "List the recorded commits that changed a benchmark's time or its FLOPs",
    [](CLI::App& command) {
      struct Arguments {
        std::optional<std::string> range;
        Scope scope;
        HistoryFilter filter;
        std::optional<double> least_size;
        bool verbose = false;
        OutputFiles outputs;
      };
      const auto arguments = std::make_shared<Arguments>();

      command.footer("Exit status: 0 whatever it finds, 2 if there is no record.");
      add_text_option(command, "range", "RANGE", arguments->range,
                      "A..B, or the last commit to show [HEAD]");
      add_selection_options(command, arguments->scope);
      HistoryFilter& filter = arguments->filter;
      add_parsed_option(command, "--min-change", "PERCENT", arguments->least_size, parse_percent,
                        "Only changes of at least this size");
      command.add_flag("--worse", filter.worse_only,
                       "Only slowdowns, counts that rose and counters that got worse");
      add_parsed_option(command, "--top", "N", filter.top, parse_top,
                        "Only the commits that changed most");
      add_parsed_option(command, "--since", "DATE", filter.since, parse_day,
                        "Only changes from this day on, such as 2025-03-31");
      add_parsed_option(
          command, "--until", "DATE", filter.until,
          [](const std::string& day) { return parse_day(day) + kSecondsPerDay - 1; },
          "Only changes up to this day");
      command.add_flag("--verbose", arguments->verbose,
                       "List all of a commit's changes in the terminal");
      arguments->outputs.add_options(command);

      return [arguments] {
        const OutputFiles& outputs = arguments->outputs;
        HistoryFilter wanted = arguments->filter;
        wanted.least_size = arguments->least_size.value_or(0);
        if (wanted.until && wanted.since > wanted.until) throw Error("--since is after --until");
        outputs.claim();
        History history;
        try {
          run_history(history, arguments->range, arguments->scope, wanted);
        } catch (const std::exception& error) {
          history.errors.push_back(printable_lines(error.what()));
        }
        outputs.write(history, {history_json, history_markdown, history_html, history_junit});
        outputs.show(history_terminal(history, arguments->verbose));
        if (!history.errors.empty()) throw Error("{}", join(history.errors, "\n"));
        return kPassed;
      };
    });

}  // namespace
}  // namespace flopgate
