// Measures how often the gate is right: checks of clean changes and of known slowdowns, every
// second one beside two memory hogs. docs/figures.md has the method and the figures.
#include <json/json.h>

#include <CLI/CLI.hpp>
#include <list>
#include <sstream>

#include "os/process.hpp"
#include "resampling.hpp"
#include "sequential_method.hpp"
#include "stats/estimate.hpp"
#include "support/temporary_folder.hpp"

namespace {

using namespace flopgate;

struct Experiment {
  std::string workloads = "one";
  int tolerance = 2;
  int slowdown = 5;
  int checks = 20;
  bool edits_loops = false;
  std::string filter = "*";
};

struct Tally {
  int checks = 0;
  int failed = 0;
  int benchmarks = 0;
  int decided = 0;
  int worse = 0;
  int better = 0;
  std::vector<double> seconds;
  int failed_by_compare_py = 0;
  int flagged_by_compare_py = 0;
};

// A repository whose base has the workloads as they are, and whose working tree is the change.
class Repository {
 public:
  explicit Repository(const Experiment& experiment) {
    environment_["XDG_CACHE_HOME"] = folder_.path() / "cache";
    write_file(root() / "workloads.cpp", read_file(WORKLOADS));
    write_file(root() / "flopgate.toml",
               fmt::format(R"toml([build]
commands = ["c++ -std=c++20 -O2 -fopenmp $(cat flags) -c workloads.cpp",
            "c++ -fopenmp workloads.o -lbenchmark -o {{build}}/bench",
            "cp {{build}}/bench {{repo}}/../$(cat name)"]
[[suite]]
name = "workloads"
executable = "{{build}}/bench"
include = "{}/{}"
[time]
tolerance = "{}%"
)toml",
                           experiment.workloads, experiment.filter, experiment.tolerance));
    describe("base", 100, 1);
    run({{"sh", "-c",
          "git init -q -b main && git add -A && git -c user.name=bench -c "
          "user.email=bench@example.invalid commit -qm base"},
         root()});
  }

  void describe(const std::string& name, int work, int padding, int guards = 0) const {
    write_file(root() / "name", name);
    write_file(root() / "flags",
               fmt::format("-DWORK={} -DPADDING={} -DGUARDS={}", work, padding, guards));
  }

  Json::Value check() const {
    const Finished finished =
        run({{FLOPGATE, "check", "--json", "-", "--evidence", evidence()}, root(), environment_});
    if (finished.exit_status != 0 && finished.exit_status != 1) throw Error("{}", finished.err);
    Json::Value report;
    std::istringstream(finished.out) >> report;
    return report;
  }

  fs::path evidence() const { return folder_.path() / "evidence.json"; }
  fs::path binary(const std::string& name) const { return folder_.path() / name; }

 private:
  fs::path root() const { return folder_.path() / "repository"; }

  TemporaryFolder folder_;
  Environment environment_ = current_environment();
};

void run_check(const Repository& repository, const Experiment& experiment, Tally& tally) {
  const Json::Value report = repository.check();
  ++tally.checks;
  tally.failed += report["verdict"] == "fail" ? 1 : 0;
  for (const Json::Value& check : report["checks"]) {
    ++tally.benchmarks;
    tally.decided += check["status"] != "inconclusive" ? 1 : 0;
    tally.worse += check["status"] == "worse" ? 1 : 0;
    tally.better += check["status"] == "better" ? 1 : 0;
    tally.seconds.push_back(check["seconds"].asDouble());
    fmt::print(stderr, "  {:13} {:12} {:.3f}  {:3} {:12} {:.1f} s\n", check["name"].asString(),
               check["status"].asString(), check["ratio"].asDouble(), check["samples"].asInt(),
               check["method"].asString(), tally.seconds.back());
  }
  const auto flagged =
      std::ranges::count(flagged_by_compare_py(repository.binary("base"), repository.binary("head"),
                                               "^" + experiment.workloads + "/" +
                                                   replace_all(experiment.filter, "*", ".*"),
                                               experiment.tolerance / 100.0),
                         true);
  tally.flagged_by_compare_py += static_cast<int>(flagged);
  tally.failed_by_compare_py += flagged > 0 ? 1 : 0;
}

void measure(const Experiment& experiment) {
  const Repository repository(experiment);
  Tally clean;
  Tally slow;
  std::vector<Pairs> noise;
  for (int i = 0; i < experiment.checks; ++i) {
    std::list<Process> hogs;
    while (i % 2 == 1 && hogs.size() < 2) hogs.emplace_back(Command{{HOG}});
    for (const int extra : {0, experiment.slowdown}) {
      fmt::print(stderr, "check {}, +{}%, {} hogs\n", i + 1, extra, hogs.size());
      repository.describe("head", 100 + extra, 80 * (i + 1) + 1,
                          experiment.edits_loops ? i % 5 + 1 : 0);
      run_check(repository, experiment, extra == 0 ? clean : slow);
      append(noise, noise_in(parse_evidence(read_file(repository.evidence()), "the evidence")));
    }
  }
  std::vector<double> seconds = clean.seconds;
  seconds.insert(seconds.end(), slow.seconds.begin(), slow.seconds.end());
  fmt::print(
      "| Method | Clean checks that fail | Clean benchmarks decided | Slowdowns caught | Median "
      "time |\n"
      "|---|---|---|---|---|\n"
      "| flopgate | {} of {} | {} of {} | {} of {} | {:.1f} s (clean {:.1f} s, slowed {:.1f} s) |\n"
      "| compare.py | {} of {} | | {} of {} | |\n",
      clean.failed, clean.checks, clean.decided, clean.benchmarks, slow.worse, slow.benchmarks,
      median(seconds), median(clean.seconds), median(slow.seconds), clean.failed_by_compare_py,
      clean.checks, slow.flagged_by_compare_py, slow.benchmarks);
  constexpr int kResamples = 20'000;
  constexpr double kRate = 0.001;
  fmt::print(
      "\n{} clean benchmarks were called better.\n"
      "Resampled at the edge of the tolerance, {} of {} benchmarks fail at a risk of {}.\n",
      clean.better, resampled_failures(noise, kResamples, kRate), kResamples, kRate);
}

int parse_and_measure(int argc, char** argv) {
  Experiment experiment;
  CLI::App program("Measures how often flopgate's verdict on time is right.");
  program.option_defaults()->always_capture_default();
  program
      .add_option("--workloads", experiment.workloads,
                  "On one thread, on all cores, or in manual time")
      ->check(CLI::IsMember({"one", "all", "manual"}));
  program.add_option("--tolerance", experiment.tolerance, "In percent")->check(CLI::PositiveNumber);
  program.add_option("--slowdown", experiment.slowdown, "In percent")->check(CLI::PositiveNumber);
  program.add_option("--checks", experiment.checks, "Of each kind")->check(CLI::PositiveNumber);
  program.add_option("--filter", experiment.filter, "A glob on the workloads' names");
  program.add_flag("--edit-loops", experiment.edits_loops,
                   "Put checks that never fire before the short loops");
  CLI11_PARSE(program, argc, argv);
  measure(experiment);
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return parse_and_measure(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
