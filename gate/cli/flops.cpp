#include <cstdio>
#include <memory>

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/outputs.hpp"
#include "flops/model_file.hpp"
#include "report/model_flops.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

struct FlopsArguments {
  std::optional<std::string> model;
  WorkloadRequest request;
  std::optional<std::vector<Count>> documents;
  std::optional<double> step_seconds;
  std::optional<Count> devices;
  std::optional<double> peak;
  std::optional<std::string> json;
};

std::vector<Count> parse_documents(const std::string& text) {
  std::vector<Count> lengths;
  for (const std::string& length : split(text, ',')) lengths.push_back(parse_amount(length));
  if (lengths.empty()) throw Error("it is empty");
  return lengths;
}

double parse_step_seconds(const std::string& text) {
  const double nanoseconds = parse_nanoseconds(text);
  if (nanoseconds < 1) throw Error("it must be at least 1 ns");
  return nanoseconds / kNanosecondsPerSecond;
}

FlopsReport count_as_asked(FlopsArguments arguments) {
  arguments.request.documents = arguments.documents.value_or(std::vector<Count>());
  fs::path file = arguments.model.value();
  if (fs::is_directory(file)) file /= "config.json";
  FlopsReport report{.file = file,
                     .model = parse_model(read_file(file, kLargestModelText), file),
                     .workload = workload_of(arguments.request)};
  report.flops = count_flops(report.model, report.workload);
  if (arguments.step_seconds && arguments.peak) {
    report.utilisation = {*arguments.step_seconds, arguments.devices.value_or(Count(1)),
                          *arguments.peak};
  }
  return report;
}

void deliver_flops(const FlopsReport& report, const std::optional<std::string>& json) {
  if (json == "-" || json == "/dev/stdout") {
    print(render_flops_json(report));
    std::fputs(render_flops_table(report).c_str(), stderr);
    return;
  }
  if (json) {
    std::error_code absent;
    if (fs::equivalent(*json, report.file, absent) || fs::path(*json).extension() == ".toml") {
      throw Error("the counts would overwrite {}; give them another name", *json);
    }
    write_file(*json, render_flops_json(report));
  }
  print(render_flops_table(report));
}

void add_workload_options(CLI::App& command, FlopsArguments& arguments) {
  WorkloadRequest& request = arguments.request;
  add_parsed_option(command, "--seq", request.seq, parse_amount,
                    "Tokens in a sequence; in decoding, the context with the new tokens")
      ->type_name("N");
  add_parsed_option(command, "--batch", request.batch, parse_amount,
                    "Sequences in a step, on all devices together [1]")
      ->type_name("N");
  add_parsed_option(command, "--pass", request.pass, parse_pass, "What a step is [training]")
      ->type_name("training|forward|decode");
  add_parsed_option(command, "--new-tokens", request.new_tokens, parse_amount,
                    "Tokens that a decoding step adds to each sequence [1]")
      ->type_name("N");
  add_parsed_option(command, "--documents", arguments.documents, parse_documents,
                    "The lengths packed into each sequence, in place of --seq")
      ->type_name("N,N,...");
  add_parsed_option(command, "--pairs", request.pairs, parse_pairs,
                    "How query-key pairs are counted [exact]")
      ->type_name("exact|area|dense");
}

void add_utilisation_options(CLI::App& command, FlopsArguments& arguments) {
  CLI::Option* time = add_parsed_option(command, "--step-time", arguments.step_seconds,
                                        parse_step_seconds, "For utilisation, such as 1.5s");
  CLI::Option* peak = add_parsed_option(command, "--peak", arguments.peak, parse_flop_rate,
                                        "The peak of one device, such as 989TFLOPS");
  time->type_name("TIME")->needs(peak);
  peak->type_name("RATE")->needs(time);
  add_parsed_option(command, "--devices", arguments.devices, parse_amount,
                    "Devices that share a step [1]")
      ->type_name("N")
      ->needs(time);
}

void add_flops_command(CLI::App& program, ExitStatus& status) {
  const auto arguments = std::make_shared<FlopsArguments>();
  CLI::App& command = *program.add_subcommand("flops", "Count the FLOPs of a model, exactly");
  add_text_option(command, "--model", arguments->model,
                  "A Hugging Face config.json or its folder, or a description in TOML")
      ->type_name("FILE")
      ->required();
  add_workload_options(command, *arguments);
  add_utilisation_options(command, *arguments);
  add_text_option(command, "--json", arguments->json, "Write the counts; - is standard output")
      ->type_name("FILE");

  command.callback([arguments, &status] {
    deliver_flops(count_as_asked(*arguments), arguments->json);
    status = kPassed;
  });
}

const Subcommand kFlopsCommand("flops", add_flops_command);

}  // namespace
}  // namespace flopgate
