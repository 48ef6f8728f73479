#include <cstdio>

#include "commands/outputs.hpp"
#include "flops/configs/model_file.hpp"
#include "render/render.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

struct FlopsArguments {
  std::optional<std::string> model;
  WorkloadRequest request;
  std::optional<std::vector<Count>> documents;
  std::optional<std::vector<Count>> patches;
  Strings overrides;
  std::optional<double> bandwidth;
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

double parse_bandwidth(const std::string& text) {
  const std::string_view rate = trim(text);
  constexpr std::uint64_t kSlowestMemory = 1'000'000;
  const std::uint64_t bytes = parse_bytes(rate.substr(0, lower_case(rate).rfind("/s")));
  if (bytes < kSlowestMemory) throw Error("expected a device's bandwidth, such as 3.35TB/s");
  return static_cast<double>(bytes);
}

std::optional<std::string> read_if_there(const std::string& path) {
  return fs::exists(path) ? std::optional(read_file(path, kLargestModelText)) : std::nullopt;
}

FlopsReport count_as_asked(FlopsArguments arguments) {
  arguments.request.documents = arguments.documents.value_or(std::vector<Count>());
  fs::path file = arguments.model.value();
  if (fs::is_directory(file)) file /= "config.json";
  arguments.request.patches = arguments.patches.value_or(std::vector<Count>());
  if ((arguments.peak || arguments.devices) && !arguments.step_seconds && !arguments.bandwidth) {
    throw Error("{} requires --step-time or --bandwidth", arguments.peak ? "--peak" : "--devices");
  }
  const std::string text = read_file(file, kLargestModelText);
  FlopsReport report{.file = file, .workload = workload_of(arguments.request)};
  report.model =
      read_model_file(text, file, {arguments.overrides, report.workload, read_if_there}).model;
  if (arguments.bandwidth) {
    if (report.workload.pass != Pass::kDecode) throw Error("--bandwidth is for --pass decode");
    report.roofline = {*arguments.bandwidth, arguments.peak, arguments.devices.value_or(Count(1))};
  }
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
  add_parsed_option(command, "--seq", "N", request.seq, parse_amount,
                    "Tokens in a sequence; in decoding, the context with the new tokens");
  add_parsed_option(command, "--batch", "N", request.batch, parse_amount,
                    "Sequences in a step, on all devices together [1]");
  add_parsed_option(command, "--pass", "training|forward|prefill|decode", request.pass, parse_pass,
                    "What a step is [training]");
  add_parsed_option(command, "--new-tokens", "N", request.new_tokens, parse_amount,
                    "Tokens that a decoding step adds to each sequence [1]");
  add_parsed_option(command, "--documents", "N,N,...", arguments.documents, parse_documents,
                    "The lengths packed into each sequence, in place of --seq");
  add_parsed_option(command, "--pairs", "exact|area|dense", request.pairs, parse_pairs,
                    "How query-key pairs are counted [exact]");
  add_parsed_option(command, "--patches", "N,N,...", arguments.patches, parse_documents,
                    "Count the vision tower, on images of so many patches in each sequence");
  add_parsed_option(command, "--prediction-layers", "N", request.prediction_layers, parse_amount,
                    "Count so many layers of multi-token prediction");
  add_parsed_option(command, "--weight-dtype", "TYPE", request.weight_bits, parse_dtype,
                    "Of the weights, such as fp8 [the config's]");
  add_parsed_option(command, "--kv-dtype", "TYPE", request.cache_bits, parse_dtype,
                    "Of the KV cache [the config's]");
}

void add_utilisation_options(CLI::App& command, FlopsArguments& arguments) {
  CLI::Option* time = add_parsed_option(command, "--step-time", "TIME", arguments.step_seconds,
                                        parse_step_seconds, "For utilisation, such as 1.5s");
  CLI::Option* peak = add_parsed_option(command, "--peak", "RATE", arguments.peak, parse_flop_rate,
                                        "The peak of one device, such as 989TFLOPS");
  time->needs(peak);
  add_parsed_option(command, "--bandwidth", "RATE", arguments.bandwidth, parse_bandwidth,
                    "For a decoding step's roofline: of one device's memory, such as 3.35TB/s");
  add_parsed_option(command, "--devices", "N", arguments.devices, parse_amount,
                    "Devices that share a step [1]");
}

const Subcommand kFlops("flops", "Count the FLOPs of a model, exactly", [](CLI::App& command) {
  const auto arguments = std::make_shared<FlopsArguments>();
  add_text_option(command, "--model", "FILE", arguments->model,
                  "A Hugging Face config.json or its folder, MaxText's YAML, Megatron-LM's "
                  "arguments, or a description in TOML")
      ->required();
  command
      .add_option("--set", arguments->overrides, "Override a key of the config; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  add_workload_options(command, *arguments);
  add_utilisation_options(command, *arguments);
  add_text_option(command, "--json", "FILE", arguments->json,
                  "Write the counts; - is standard output");

  return [arguments] {
    deliver_flops(count_as_asked(*arguments), arguments->json);
    return kPassed;
  };
});

}  // namespace

}  // namespace flopgate
