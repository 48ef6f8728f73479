#include "commands/outputs.hpp"
#include "history/past.hpp"
#include "judge/judge.hpp"

namespace flopgate {
namespace {

struct CheckArguments {
  Scope scope;
  std::string against = "base";
  std::optional<fs::path> evidence;
  Outputs outputs;
};

ExitStatus run_check(CheckArguments& arguments) {
  Scope& scope = arguments.scope;
  scope.drift = arguments.against != "stored";
  scope.outputs = arguments.outputs.files();
  // And whatever file the shell sends our output to.
  for (const char* stream : {"/dev/stdout", "/dev/stderr"}) {
    std::error_code no_file;
    if (fs::path file = fs::canonical(stream, no_file); !no_file) scope.outputs.push_back(file);
  }
  std::vector<fs::path> taken;
  if (arguments.evidence) {
    claim_file(*arguments.evidence, taken);
    scope.outputs.push_back(*arguments.evidence);
  }
  return arguments.outputs.deliver(
      [&] {
        Evidence evidence = with_trends(gather_evidence(scope, !scope.drift));
        evidence.strict = arguments.outputs.is_strict();
        try {
          if (arguments.evidence) write_file(*arguments.evidence, evidence_json(evidence));
        } catch (const std::runtime_error& error) {
          evidence.errors.emplace_back(error.what());
        }
        return judge(evidence);
      },
      taken);
}

const Subcommand kCheck("check", "Build base and head, measure, and judge", [](CLI::App& command) {
  const auto arguments = std::make_shared<CheckArguments>();
  Scope& scope = arguments->scope;
  add_base_option(command, scope);
  add_head_option(command, scope);
  add_selection_options(command, scope);
  command.add_option("--against", arguments->against, "What time is compared with [base]")
      ->transform(CLI::IsMember({"base", "stored"}, CLI::ignore_case));
  add_parsed_option(command, "--shard", "I/N", scope.shard, parse_shard,
                    "Do only this part of the work; flopgate report joins the parts");
  add_text_option(command, "--evidence", "FILE", arguments->evidence,
                  "Save all that was observed, for flopgate judge");
  arguments->outputs.add_options(command);
  return [arguments] { return run_check(*arguments); };
});

}  // namespace
}  // namespace flopgate
