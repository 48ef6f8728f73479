// pytest's `benchmark` fixture, and plain functions. The Python files of this folder do the timing:
// they take their orders from one file, and write a line of JSON for each case to another.
#include "harness/python/python.hpp"

#include <array>
#include <cmath>

#include "embedded/functions_module.hpp"
#include "embedded/own_checkout_module.hpp"
#include "embedded/pytest_module.hpp"
#include "embedded/stacks_module.hpp"
#include "embedded/timing_module.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

// Starting Python costs far more than a short sample, so a launch times at least this long in all.
constexpr double kSecondsInALaunch = 0.2;
constexpr double kLeastSecondsForACase = 0.02;

void put_in_front(Environment& environment, const std::string& name, const std::string& value,
                  char separator) {
  std::string& old = environment[name];
  old = old.empty() ? value : value + separator + old;
}

std::map<std::string, double> numbers_in(const JsonField& pairs) {
  std::map<std::string, double> counters;
  for (const JsonField& pair : pairs.items())
    counters[pair["name"].line()] = pair["value"].number();
  return counters;
}

Benchmark case_in(const std::string& line) {
  const JsonDocument document(line);
  const JsonField row = document.top();
  Result result{.outcome = Outcome::kRan};
  if (row["skipped"].is_present()) {
    result = {.outcome = Outcome::kSkipped, .message = row["skipped"].text()};
  } else if (row["error"].is_present()) {
    result = {.outcome = Outcome::kErrored, .message = last_lines(row["error"].text(), 5)};
  } else if (row["calls"].is_present()) {
    result.runs = {{row["wall"].number(), row["cpu"].number(), numbers_in(row["counters"]),
                    row["calls"].number()}};
    if (row["is_callable"].is_present())
      result.warning =
          "the result could be called, and is not; to time it, return a "
          "function that calls it";
  } else {
    result = {};
  }
  Benchmark benchmark = found_case(row["name"].text(), std::move(result));
  benchmark.clock = Clock::kWall;
  benchmark.shares_launch = benchmark.result.ran_as_asked = true;
  return benchmark;
}

std::vector<Benchmark> cases_written(const Program& program, const LaunchOptions& options) {
  const std::optional<std::string> text =
      try_read_file(launch_file(program, options, "results.jsonl"));
  if (!text)
    throw Error("it ended without results: its command must run Python, and keep PYTHONPATH");
  std::vector<Benchmark> found;
  for (const std::string& line : split(*text, '\n')) found.push_back(case_in(line));
  return found;
}

class PythonDriver : public Harness {
 public:
  bool is_interpreted() const override { return true; }

  std::vector<Benchmark> list(Program& program) const override {
    import_own_checkout(program);
    prepare(program.command);
    program.command.drops_middle = true;
    program.start_up = run_to_list(with_orders(program, {}, nullptr), *this).usage;
    return cases_written(program, {});
  }

  Command command(const Launch& launch) const override {
    Strings names;
    for (const Benchmark* benchmark : launch.cases) names.push_back(benchmark->listed_name);
    return with_orders(launch.program(), launch.options, &names);
  }

  Launched read(const Launch& launch, const Finished& /*finished*/) const override {
    return results_for(launch, cases_written(launch.program(), launch.options));
  }

  // The driver calls these two around what is to be seen.
  std::optional<LoopMarks> loop_marks(const Benchmark& benchmark) const override {
    return LoopMarks{
        .start = "sched_rr_get_interval",
        .finish = "ctermid",
        .if_missing = "in a Python that is linked statically and stripped; use another",
        .may_run_twice = false,
        .counted_loop = 1,
        .label = "isatty",
        .seconds_before = 2 * benchmark.program->start_up.wall_seconds};
  }

  Strings timed_functions() const override { return {"flopgate_timing.*"}; }

 private:
  /// Makes the command start the driver.
  virtual void prepare(Command& command) const = 0;

  // Without `names`, it lists them.
  static Command with_orders(const Program& program, const LaunchOptions& options,
                             const Strings* names) {
    const double share =
        kSecondsInALaunch / static_cast<double>(names != nullptr ? names->size() : 1);
    const bool is_as_asked = options.min_seconds < kLeastSecondsForACase / 4 ||
                             options.is_watched || options.purpose != Purpose::kTime;
    constexpr std::array kPurposes = {"time", "profile", "peak", "count", "lines"};
    JsonWriter json({});
    const fs::path orders = launch_file(program, options, "orders.json");
    write_file(orders, json.document([&] {
      json.field("results", fresh_launch_file(program, options, "results.jsonl").string());
      json.field("seconds",
                 is_as_asked ? options.min_seconds : std::max(share, kLeastSecondsForACase));
      json.field("calls", options.least_iterations);
      json.field("warm_up", options.warm_up_seconds);
      json.field("purpose", kPurposes.at(static_cast<std::size_t>(options.purpose)));
      if (names != nullptr) {
        json.key("cases");
        json.put_list(
            [&] { std::ranges::for_each(*names, [&](const auto& name) { json.put_text(name); }); });
      }
      for (const char* key : {"function", "parameters"})
        json.field(key, program.suite.table->json(key));
    }));
    Command command = program.command;
    command.environment["FLOPGATE_ORDERS"] = orders;
    if (options.purpose >= Purpose::kPeak) command.environment.emplace("PYTHONHASHSEED", "0");
    // Python's own allocator would hide each small object.
    if (options.purpose >= Purpose::kCount) command.environment["PYTHONMALLOC"] = "malloc";
    return command;
  }
};

class PytestHarness : public PythonDriver {
 public:
  std::string_view name() const override { return "pytest"; }
  std::string default_command() const override { return "python3 -m pytest"; }
  bool adds_arguments() const override { return false; }
  void validate(const Suite& suite) const override { validate_keys(suite, {}); }
  Strings flag_variables() const override { return {"pytest_addopts", "pytest_plugins"}; }

  std::string last_words(const Finished& finished) const override {
    Strings errors = split(finished.out, '\n');
    std::erase_if(errors, [](const std::string& line) {
      return !line.starts_with("E  ") && !line.starts_with("ERROR ");
    });
    return errors.empty() ? Harness::last_words(finished) : last_lines(join(errors, "\n"), 5);
  }

  // As pytest-benchmark's --benchmark-json writes it.
  ResultFile read_file(ResultSource source, const Suite& /*suite*/) const override {
    return in_context(source.path.string(), [&] {
      const JsonDocument document(source.text);
      const JsonField top = document.top();
      ResultFile file{.machine = printable(top.text_at("machine_info.cpu.brand_raw")),
                      .machine_details = {printable(top.text_at("machine_info.node"))}};
      if (file.machine.empty()) file.machine = printable(top.text_at("machine_info.machine"));
      for (const JsonField& entry : top["benchmarks"].items()) {
        const JsonField stats = entry["stats"];
        Result result{.outcome = Outcome::kRan};
        for (const JsonField& seconds :
             stats["data"].is_present() ? stats["data"].items() : std::vector{stats["median"]})
          result.runs.push_back(timed(seconds.number() * kNanosecondsPerSecond).runs[0]);
        if (result.runs.empty()) stats["data"].refuse("at least one time");
        file.benchmarks.push_back(found_case(entry["fullname"].text(), std::move(result)));
      }
      return file;
    });
  }

  bool recognises(const ResultSource& source) const override {
    return contains(std::string_view(source.text).substr(0, 100), "\"machine_info\"");
  }

 private:
  // By variables, which pass through whatever starts pytest.
  void prepare(Command& command) const override {
    put_in_front(command.environment, "PYTEST_PLUGINS", "flopgate_pytest", ',');
    put_in_front(command.environment, "PYTEST_ADDOPTS",
                 "-p no:benchmark -p no:codspeed -o required_plugins=", ' ');
  }
};

class FunctionHarness : public PythonDriver {
 public:
  std::string_view name() const override { return "python"; }
  std::string default_command() const override { return "python3"; }

  void validate(const Suite& suite) const override {
    validate_keys(suite, {"function", "parameters"});
    const Strings functions = suite.table->texts("function");
    if (functions.empty() || !std::ranges::all_of(functions, [](const std::string& one) {
          return split(one, ':').size() == 2;
        }))
      suite.table->fail("function", "expected \"module:function\", or a list of those");
    suite.table->table("parameters");
  }

  ResultFile read_file(ResultSource /*source*/, const Suite& suite) const override {
    throw Error("suite {} times functions, which leave no file of results", suite.name);
  }

 private:
  void prepare(Command& command) const override {
    append(command.arguments, {"-m", "flopgate_functions"});
  }
};

}  // namespace

void import_own_checkout(Environment& environment, const Workspace& workspace,
                         const fs::path& folder) {
  for (const auto& [name, text] : {std::pair{"sitecustomize.py", kOwnCheckoutModule},
                                   {"flopgate_functions.py", kFunctionsModule},
                                   {"flopgate_pytest.py", kPytestModule},
                                   {"flopgate_stacks.py", kStacksModule},
                                   {"flopgate_timing.py", kTimingModule}}) {
    if (try_read_file(folder / name) != text) write_file(folder / name, text);
  }
  put_in_front(environment, "PYTHONPATH", folder, ':');
  environment["FLOPGATE_CHECKOUT"] = workspace.checkout();
  environment["FLOPGATE_WORKING_TREE"] = workspace.placeholders().at("{repo}");
}

void import_own_checkout(Program& program) {
  const fs::path folder = program.scratch / "python";
  import_own_checkout(program.command.environment, *program.workspace, folder);
  // A command that sets the variable anew would leave the folder out.
  Strings& words = program.command.arguments;
  const std::string first = words[0] == "bash" ? shell_word(folder.native()) : folder.native();
  for (std::string& word : words)
    word = replace_all(word, "PYTHONPATH=", fmt::format("PYTHONPATH={}:", first));
}

void ask_python_for_a_sign(Command& command, const Launch& launch) {
  if (launch.options.is_watched)
    command.environment["FLOPGATE_SIGN"] =
        fresh_launch_file(launch.program(), launch.options, "sign");
}

std::string warning_of_python(const Launch& launch, const Usage& usage) {
  const bool has_run = std::ranges::any_of(usage.mapped_files, [](const fs::path& file) {
    return file.filename().native().starts_with("python");
  });
  if (!has_run || fs::exists(launch_file(launch.program(), launch.options, "sign"))) return "";
  return "Python ran without flopgate's PYTHONPATH, so both sides may import one installed copy; "
         "add to that variable, and do not replace it";
}

const Harness& pytest_harness() {
  static const PytestHarness harness;
  return harness;
}

const Harness& python_harness() {
  static const FunctionHarness harness;
  return harness;
}

}  // namespace flopgate
