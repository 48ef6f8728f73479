#include "judge/accept.hpp"
#include "commands/outputs.hpp"
#include "render/render.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

const Subcommand kAccept(
    "accept", "Rewrite baselines/ to match the working tree", [](CLI::App& command) {
      struct Arguments {
        AcceptOptions options;
        std::optional<std::string> slower;
        std::optional<std::string> counter;
        std::optional<double> by;
        std::optional<double> amount;
        std::optional<std::string> reason;
      };
      const auto arguments = std::make_shared<Arguments>();

      add_base_option(command, arguments->options.scope);
      add_selection_options(command, arguments->options.scope);
      command.add_flag("--timings", arguments->options.timings,
                       "Store this machine's timings too, for check --against stored");
      CLI::Option* reference =
          add_text_option(command, "--reference", "REV", arguments->options.reference,
                          "Measure drift from this commit from now on");
      add_text_option(command, "--for", "GLOB", arguments->options.reference_for,
                      "Move the reference for these benchmarks alone")
          ->needs(reference);
      command
          .add_option("--drop", arguments->options.drops,
                      "Drop these benchmarks although they seem renamed; may be repeated")
          ->type_name("GLOB")
          ->allow_extra_args(false);
      CLI::Option* slower = add_text_option(command, "--slower", "GLOB", arguments->slower,
                                            "Let these benchmarks be slower, in this change alone");
      CLI::Option* by = add_parsed_option(command, "--by", "PERCENT", arguments->by, parse_percent,
                                          "By at most this much");
      CLI::Option* amount = command.add_option(
          "--amount", arguments->amount,
          "By at most this difference, for a figure at or across zero; times are in ns");
      amount->type_name("NUMBER")->check(CLI::PositiveNumber)->needs(slower)->excludes(by);
      CLI::Option* reason =
          add_text_option(command, "--reason", "TEXT", arguments->reason, "Why they may be");
      add_text_option(command, "--counter", "NAME", arguments->counter,
                      "Let this gated counter be worse, instead of time")
          ->needs(slower);
      slower->needs(reason);
      by->needs(slower);
      reason->needs(slower);

      return [arguments] {
        if (arguments->slower) {
          if (!arguments->by && !arguments->amount) throw Error("--slower requires --by");
          if (trim(*arguments->reason) == kReasonToFillIn) {
            throw Error(
                "--reason: in place of {}, say why it may be slower; reviewers and history show "
                "that",
                kReasonToFillIn);
          }
          arguments->options.slower = {printable(*arguments->slower),
                                       arguments->counter.value_or(""), arguments->by.value_or(0),
                                       "", arguments->amount.value_or(0)};
          arguments->options.reason = printable(trim(*arguments->reason));
        }
        const Accepted accepted = run_accept(arguments->options);
        print(render_acceptance(accepted.files, accepted.report));
        return kPassed;
      };
    });

}  // namespace
}  // namespace flopgate
