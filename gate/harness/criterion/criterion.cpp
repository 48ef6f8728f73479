// criterion 0.3.6 and later. Each launch runs one case, into a folder of its own.
#include <numeric>

#include "harness/harness.hpp"

namespace flopgate {
namespace {

constexpr std::string_view kListed = ": benchmark";

// The names of its folders are mangled and cut short, so each case is known by its own file.
std::vector<Benchmark> criterion_cases(const fs::path& home, bool keeps_samples) {
  Strings folders;
  if (fs::is_directory(home)) {
    walk(home, [&](const std::string& path, bool /*is_folder*/) {
      if (path.ends_with("/new/benchmark.json")) folders.push_back(fs::path(path).parent_path());
      return true;
    });
  }
  std::ranges::sort(folders);
  std::vector<Benchmark> found;
  for (const std::string& folder : folders) {
    in_context(folder, [&] {
      const JsonDocument benchmark(read_file(home / folder / "benchmark.json"));
      const JsonDocument sample(read_file(home / folder / "sample.json"));
      const std::vector<double> iterations = sample.top()["iters"].list(&JsonField::number);
      const std::vector<double> times = sample.top()["times"].list(&JsonField::number);
      if (times.empty() || times.size() != iterations.size())
        sample.top()["times"].refuse("one for each sample");
      Result result = timed(std::reduce(times.begin(), times.end()) /
                            std::reduce(iterations.begin(), iterations.end()));
      if (keeps_samples) result.runs.clear();
      for (std::size_t i = 0; keeps_samples && i < times.size(); ++i)
        result.runs.push_back(timed(times[i] / iterations[i]).runs[0]);
      found.push_back(found_case(benchmark.top()["full_id"].text(), std::move(result)));
    });
  }
  return found;
}

class CriterionHarness : public Harness {
 public:
  std::string_view name() const override { return "criterion"; }
  void validate(const Suite& suite) const override { validate_keys(suite, {}); }

  // With one folder for its builds, cargo would take the other side's for up to date.
  Strings flag_variables() const override {
    return {"criterion_*", "cargo_criterion_port", "cargo_target_dir", "cargo_build_target_dir"};
  }

  std::vector<Benchmark> list(Program& program) const override {
    Strings& arguments = program.command.arguments;
    // Without --bench, which cargo adds by itself, it only tests each case.
    const Strings words = split(join(arguments, " "), ' ');
    if (std::ranges::none_of(words,
                             [](const fs::path& word) { return word.filename() == "cargo"; })) {
      arguments.emplace_back("--bench");
    } else if (std::ranges::count(words, "--") == 0) {
      arguments.emplace_back("--");
    }
    Command listing = program.command;
    listing.environment["CRITERION_HOME"] = fresh_launch_file(program, {}, "criterion");
    listing.arguments.emplace_back("--list");
    std::vector<Benchmark> found;
    for (std::string line : split(run_to_list(listing, *this).out, '\n')) {
      if (line.ends_with(": bench")) line += "mark";
      if (line.ends_with(kListed))
        found.push_back(
            {.listed_name = line.substr(0, line.size() - kListed.size()), .clock = Clock::kItsOwn});
    }
    if (found.empty()) throw Error("lists no benchmark as criterion does");
    // Before 0.5 its times are whole seconds.
    append(listing.arguments, {"--warm-up-time", "0.02"});
    const bool takes_fractions = run(listing).ok();
    append(arguments,
           {"--noplot", "--sample-size", "10", "--nresamples", "10", "--warm-up-time",
            takes_fractions ? "0.02" : "1", "--measurement-time", takes_fractions ? "0.1" : "1"});
    program.command.drops_middle = true;
    return found;
  }

  Command command(const Launch& launch) const override {
    Command command = launch.program().command;
    command.environment["CRITERION_HOME"] =
        fresh_launch_file(launch.program(), launch.options, "criterion");
    const Purpose purpose = launch.options.purpose;
    // A probe looks at the warm-up, whose loops run 1, 2, 4... iterations at any speed.
    if (purpose != Purpose::kTime) {
      *std::prev(std::find(command.arguments.rbegin(), command.arguments.rend(),
                           "--warm-up-time")) = purpose == Purpose::kProfile ? "2" : "10";
    }
    if (purpose == Purpose::kPeak) command.arguments.emplace_back("--test");  // one iteration
    std::string exactly = "^";
    for (const char c : launch.cases.front()->listed_name)
      exactly += (contains("\\.+*?()|[]{}^$", {&c, 1}) ? "\\" : "") + std::string(1, c);
    command.arguments.push_back(exactly + "$");
    return command;
  }

  Launched read(const Launch& launch, const Finished& finished) const override {
    const auto says = [&](const char* words) {
      return contains(finished.out + finished.err, words);
    };
    if (launch.options.purpose == Purpose::kPeak && says("Success")) return {{timed(1)}};
    if (launch.options.purpose == Purpose::kCount && says(": Collecting ")) {
      return {{{.outcome = Outcome::kErrored,
                .message = "its first iteration outlasts the warm-up; raise its warm_up_time, or "
                           "count a smaller case"}}};
    }
    return results_for(
        launch, criterion_cases(launch_file(launch.program(), launch.options, "criterion"), false));
  }

  ResultFile read_file(ResultSource source, const Suite& /*suite*/) const override {
    if (!recognises(source))
      throw Error("{} is no folder such as target/criterion", source.path.string());
    return {criterion_cases(source.path, true)};
  }

  bool recognises(const ResultSource& source) const override {
    return fs::is_directory(source.path);
  }

  std::optional<LoopMarks> loop_marks(const Benchmark& /*benchmark*/) const override {
    const std::string timer = "*criterion*WallTime*Measurement*";
    return LoopMarks{.start = timer + "5start*",
                     .resume = timer + "5start*",
                     .pause = timer + "3end*",
                     .if_missing =
                         "with iter_custom, a measurement of its own, lto or strip; do without "
                         "them in [profile.bench] and the benchmark",
                     .may_run_twice = false,
                     .counted_loop = 2,
                     .launchers = {"cargo", "rustc", "rustup"}};
  }

  Strings timed_functions() const override { return {"criterion::*Bencher*::iter*"}; }
};

}  // namespace

const Harness& criterion_harness() {
  static const CriterionHarness harness;
  return harness;
}

}  // namespace flopgate
