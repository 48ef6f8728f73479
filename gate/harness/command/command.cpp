// Any program, as it is. One launch is one sample of every case that it prints.
#include "harness/command/mapping.hpp"
#include "harness/python/python.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

std::optional<fs::path> output_file(const Program& program) {
  const std::optional<std::string> name = program.suite.table->text("output");
  if (!name) return std::nullopt;
  Placeholders values = program.workspace->placeholders();
  if (program.one_case) values["{case}"] = *program.one_case;
  const fs::path path = (program.command.folder / expand_plain(*name, values)).lexically_normal();
  if (path.native().starts_with(values.at("{repo}") + "/") &&
      !path.native().starts_with(program.scratch.native() + "/"))
    throw Error("would write {} in your working tree; use a path in the checkout or {{build}}",
                path.string());
  return path;
}

Command command_to_read(const Program& program) {
  Command command = program.command;
  const std::optional<fs::path> file = output_file(program);
  // Or a program that appends, or writes nothing, would be judged by an earlier launch.
  if (file && fs::is_regular_file(*file)) fs::remove(*file);
  command.drops_middle = file || Mapping(program.suite).times_the_process();
  return command;
}

std::vector<Benchmark> read_output(const Program& program, const Finished& finished) {
  const Mapping mapping(program.suite);
  if (mapping.times_the_process()) {
    const Run run{finished.usage.wall_seconds * kNanosecondsPerSecond,
                  finished.usage.cpu_seconds * kNanosecondsPerSecond,
                  {},
                  1};
    return {found_case(*mapping.only_name(program.one_case),
                       {.outcome = Outcome::kRan, .runs = {run}})};
  }
  const std::optional<fs::path> file = output_file(program);
  if (file && !fs::is_regular_file(*file))
    throw Error("it did not write {}", *program.suite.table->text("output"));
  if (file) return mapping.read(read_file(*file, kLargestOutput), program.one_case);
  // Loggers write to standard error.
  return mapping.read(mapping.reads_a_log() ? finished.out + "\n" + finished.err : finished.out,
                      program.one_case);
}

class CommandHarness : public Harness {
 public:
  std::string_view name() const override { return "command"; }
  bool adds_arguments() const override { return false; }

  void validate(const Suite& suite) const override {
    Strings keys = Mapping::kKeys;
    keys.emplace_back("cases");
    validate_keys(suite, keys);
    const Mapping mapping(suite);
    if (suite.cases.empty() == contains(suite.command, "{case}"))
      suite.table->fail("cases", "a list of cases and {case} in the command go together");
  }

  std::vector<Benchmark> list(Program& program) const override {
    import_own_checkout(program);
    const Mapping mapping(program.suite);
    std::vector<Benchmark> found;
    if (const auto name = mapping.only_name(program.one_case)) {
      found.push_back({.listed_name = *name});
    } else {
      const Finished finished = run_to_list(command_to_read(program), *this);
      found = in_context("gave no benchmarks", [&] { return read_output(program, finished); });
    }
    for (Benchmark& benchmark : found) {
      benchmark.result = {};
      benchmark.clock = mapping.times_the_process() ? Clock::kWall : Clock::kItsOwn;
      benchmark.shares_launch = true;
    }
    return found;
  }

  Command command(const Launch& launch) const override {
    Command command = command_to_read(launch.program());
    ask_python_for_a_sign(command, launch);
    return command;
  }

  Launched read(const Launch& launch, const Finished& finished) const override {
    Launched launched = results_for(launch, read_output(launch.program(), finished));
    const std::string warning = warning_of_python(launch, finished.usage);
    for (Result& result : launched.results) {
      if (!warning.empty()) result.warning = warning;
    }
    return launched;
  }

  ResultFile read_file(ResultSource source, const Suite& suite) const override {
    const Mapping mapping(suite.harness.empty() ? Suite() : suite);
    if (mapping.times_the_process())
      throw Error("suite {} times a whole process, which leaves no file", suite.name);
    return {
        in_context(source.path.string(), [&] { return mapping.read(source.text, std::nullopt); })};
  }

  bool recognises(const ResultSource& source) const override {
    const std::string_view start = std::string_view(source.text).substr(0, 4096);
    return !contains(start, "\"benchmarks\"") && !contains(start, "\"context\"") &&
           (contains(start, "\"value\"") || contains(start, "\"measures\""));
  }
};

}  // namespace

const Harness& command_harness() {
  static const CommandHarness harness;
  return harness;
}

}  // namespace flopgate
