#include "history/bisect.hpp"
#include "commands/outputs.hpp"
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
  outputs.write(bisection, {bisection_json});
  outputs.show(bisection_terminal(bisection));
  if (!bisection.errors.empty()) throw Error("{}", join(bisection.errors, "\n"));
  return bisection.result == Bisection::Result::kFound ? kPassed : kFailed;
}

const Subcommand kBisect(
    "bisect", "Find the commit that slowed a benchmark or changed its FLOPs",
    [](CLI::App& command) {
      struct Arguments {
        BisectOptions options;
        std::optional<std::string> good;
        std::optional<std::string> bad;
        std::string metric;
        OutputFiles outputs;
      };
      const auto arguments = std::make_shared<Arguments>();

      command.footer("Exit status: 0 it found the commit, 1 it found none or a range, 2 an error.");
      add_text_option(command, "--good", "REV", arguments->good, "A commit from before the change")
          ->required();
      add_text_option(command, "--bad", "REV", arguments->bad, "A later commit that has it [HEAD]");
      add_selection_options(command, arguments->options.scope);
      command.add_option("--metric", arguments->metric, "What to follow [flops if they differ]")
          ->transform(CLI::IsMember(
              {"time", "flops", "counter", "peak_memory", "allocations", "allocated_bytes"},
              CLI::ignore_case));
      add_parsed_option(
          command, "--tolerance", "PERCENT", arguments->options.tolerance, parse_percent,
          "The slowdown from good to bad that counts as none [the benchmark's tolerance]");
      arguments->outputs.add_options(command, /*json_only=*/true);

      return [arguments] {
        BisectOptions& options = arguments->options;
        options.good = arguments->good.value();
        options.bad = arguments->bad.value_or("HEAD");
        const std::string& metric = arguments->metric;
        options.follows_time = metric.empty() || metric == "time" || metric == "counter";
        options.follows_flops = metric.empty() || !options.follows_time;
        for (const Metric one : kMetrics) {
          if (metric == name_of(one) && one != Metric::kFlops) options.only = one;
        }
        return bisect_into(arguments->outputs, options);
      };
    });

}  // namespace

}  // namespace flopgate
