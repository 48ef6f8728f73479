// nvbench. Each launch runs one state of one benchmark, on the first device.
#include <cstdlib>

#include "harness/harness.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

constexpr std::size_t kMostStates = 100'000;

// Its numbers are strings, but for those of a listed axis.
std::string axis_value(const JsonField& value, const std::string& type) {
  if (type == "int64" && !value.is_text())
    return std::to_string(value.integer(INT64_MIN, INT64_MAX));
  if (type != "float64") return value.text();
  return fmt::format("{}",
                     value.is_text() ? std::strtod(value.text().c_str(), nullptr) : value.number());
}

Result state_result(const JsonField& state) {
  if (state["is_skipped"].flag()) {
    // It turns an exception into a skip, and exits with 0.
    const std::string reason = state["skip_reason"].text();
    return {
        .outcome = reason.starts_with("Unexpected error") ? Outcome::kErrored : Outcome::kSkipped,
        .message = reason};
  }
  for (const char* tag :
       {"nv/cold/time/gpu/mean", "nv/batch/time/gpu/mean", "nv/cpu_only/time/cpu/mean"}) {
    for (const JsonField& summary : state["summaries"].items()) {
      if (summary["tag"].text() != tag) continue;
      for (const JsonField& datum : summary["data"].items()) {
        if (datum["name"].text() == "value")
          return timed(std::strtod(datum["value"].text().c_str(), nullptr) * kNanosecondsPerSecond);
      }
    }
  }
  return {.outcome = Outcome::kFailed, .message = "its state has no mean time"};
}

ResultFile nvbench_results(const std::string& text) {
  const JsonDocument document(text);
  ResultFile file{.machine = printable(document.top().text_at("devices.name"))};
  for (const JsonField& benchmark : document.top()["benchmarks"].items()) {
    for (const JsonField& state : benchmark["states"].items()) {
      std::string name = benchmark["name"].text();
      for (const JsonField& axis : state["axis_values"].items())
        name += fmt::format("/{}:{}", axis["name"].text(),
                            axis_value(axis["value"], axis["type"].text()));
      file.benchmarks.push_back(found_case(name, state_result(state)));
    }
  }
  return file;
}

// The name of each state, and the flags that select it.
std::vector<std::pair<std::string, Strings>> states_of(const JsonField& benchmark) {
  std::vector<std::pair<std::string, Strings>> states = {
      {benchmark["name"].text(), {"-b", benchmark["name"].text()}}};
  std::vector<JsonField> axes = benchmark["axes"].items();
  // As in its results.
  std::stable_partition(axes.begin(), axes.end(),
                        [](const JsonField& axis) { return axis["type"].text() == "type"; });
  for (const JsonField& axis : axes) {
    const std::string type = axis["type"].text();
    const std::string flags = axis["flags"].text().empty() ? "" : "[" + axis["flags"].text() + "]";
    for (const auto& [name, selector] : std::exchange(states, {})) {
      for (const JsonField& value : axis["values"].items()) {
        if (states.size() == kMostStates)
          throw Error("it has more than the limit of {} states", kMostStates);
        const std::string input = value["input_string"].text();
        const std::string shown = type == "type" ? input : axis_value(value["value"], type);
        states.emplace_back(fmt::format("{}/{}:{}", name, axis["name"].text(), shown), selector);
        append(states.back().second, {"-a", fmt::format("{}{}={}", axis["name"].text(), flags,
                                                        type == "float64" ? shown : input)});
      }
    }
  }
  return states;
}

class NvbenchHarness : public Harness {
 public:
  std::string_view name() const override { return "nvbench"; }
  void validate(const Suite& suite) const override { validate_keys(suite, {}); }

  std::vector<Benchmark> list(Program& program) const override {
    Command listing = program.command;
    listing.arguments.emplace_back("--jsonlist-benches");
    const std::string text = run_to_list(listing, *this).out;
    return in_context("lists no benchmarks as nvbench does", [&] {
      const JsonDocument document(text);
      std::vector<Benchmark> found;
      for (const JsonField& benchmark : document.top()["benchmarks"].items()) {
        for (auto& [name, selector] : states_of(benchmark)) {
          found.push_back({.listed_name = name, .clock = Clock::kItsOwn});
          program.selectors[name] = std::move(selector);
        }
      }
      return found;
    });
  }

  Command command(const Launch& launch) const override {
    const Program& program = launch.program();
    Command command = program.command;
    // Noise is for the pairs to deal with. Left to itself, it may sample for 15 s.
    append(command.arguments, {"--json", fresh_launch_file(program, launch.options, "nvbench.json"),
                               "-d", "0", "--timeout", "1"});
    const auto selector = program.selectors.find(launch.cases.front()->listed_name);
    if (selector != program.selectors.end()) append(command.arguments, selector->second);
    command.drops_middle = true;
    return command;
  }

  Launched read(const Launch& launch, const Finished& /*finished*/) const override {
    const std::string text =
        try_read_file(launch_file(launch.program(), launch.options, "nvbench.json")).value_or("");
    std::vector<Benchmark> found =
        in_context("its result file", [&] { return nvbench_results(text).benchmarks; });
    if (found.size() == 1) found[0].listed_name = launch.cases.front()->listed_name;
    return results_for(launch, std::move(found));
  }

  ResultFile read_file(ResultSource source, const Suite& /*suite*/) const override {
    return in_context(source.path.string(), [&] { return nvbench_results(source.text); });
  }

  bool recognises(const ResultSource& source) const override {
    const std::string_view start = std::string_view(source.text).substr(0, 1 << 16);
    return contains(start, "\"meta\"") && contains(start, "\"nvbench\"");
  }

  LibrarySigns library() const override {
    return {.title = "nvbench", .texts = {"*nvbench*NVBENCH_BENCH*"}};
  }
};

}  // namespace

const Harness& nvbench_harness() {
  static const NvbenchHarness harness;
  return harness;
}

}  // namespace flopgate
