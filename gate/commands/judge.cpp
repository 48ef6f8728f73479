#include "judge/judge.hpp"
#include "commands/outputs.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

struct JudgeArguments {
  fs::path file;
  std::optional<double> tolerance;
  Outputs outputs;
};

Report judge_again(const JudgeArguments& arguments) {
  name_step("reading " + arguments.file.string());
  Evidence evidence = parse_evidence(read_file(arguments.file, kLargestEvidence), arguments.file);
  evidence.strict = evidence.strict || arguments.outputs.is_strict();
  return judge(with_policies(std::move(evidence), arguments.tolerance));
}

const Subcommand kJudge(
    "judge", "Judge saved evidence again; it runs nothing", [](CLI::App& command) {
      const auto arguments = std::make_shared<JudgeArguments>();
      command.add_option("evidence", arguments->file, "What check --evidence wrote")
          ->type_name("FILE")
          ->required();
      add_parsed_option(command, "--tolerance", "PERCENT", arguments->tolerance, parse_percent,
                        "For every benchmark's time, in place of the policy's");
      arguments->outputs.add_options(command);
      return [arguments] {
        return arguments->outputs.deliver([&] { return judge_again(*arguments); },
                                          {arguments->file});
      };
    });

}  // namespace
}  // namespace flopgate
