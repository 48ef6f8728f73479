#include "commands/commands.hpp"
#include "commands/outputs.hpp"
#include "evidence/comparison.hpp"
#include "judge/judge.hpp"
#include "os/machine.hpp"
#include "text/glob.hpp"
#include "text/quantity.hpp"

namespace flopgate {
namespace {

BenchmarkPairs require_all_ran(BenchmarkPairs pairs, const Sides& sides) {
  for (const BenchmarkPair& pair : pairs) {
    if (!pair.head || pair.head->ran()) continue;
    const Check check = judge_pair(pair, sides).front();
    if (check.status == Status::kError) throw Error("{}: {}", check.id.name, check.detail);
  }
  std::erase_if(pairs, [](const BenchmarkPair& pair) { return !pair.both_ran(); });
  if (pairs.empty()) throw Error("nothing was calibrated: no selected benchmark runs");
  return pairs;
}

// Builds the head twice, as a check builds its two sides, and times one build against the other.
BenchmarkPairs time_against_itself(Scope scope, double seconds_each) {
  const Supervision supervision;
  scope.revisions.against_itself = true;
  scope.stand_ins = false;
  Repository repository({});
  const Checkouts checkouts = check_out(repository, repository.choose(scope.revisions), scope);
  const BuiltRevisions built = build_revisions(repository, checkouts, scope);
  BenchmarkPairs pairs =
      require_all_ran(make_plan(checkouts, built, scope).benchmarks, built.sides);
  return require_all_ran(repository.sampler().sample_for(seconds_each, std::move(pairs)),
                         built.sides);
}

// Rules to paste at the end of flopgate.toml. Benchmarks that no rule can tell apart get the
// largest of their tolerances.
std::string calibrated_rules(const BenchmarkPairs& pairs) {
  std::map<std::pair<std::string, std::string>, std::pair<double, std::string>> loosest;
  double all_seconds = 0;
  for (const BenchmarkPair& pair : pairs) {
    const auto time_of = [&](const std::vector<Run>& runs) {
      return median(NoisyMetric().figures(runs, pair.is_pinned));
    };
    Pairs figures;
    for (const Sample& sample : pair.samples)
      figures.add(time_of(sample.base), time_of(sample.head));
    std::pair<double, std::string> setting = {HUGE_VAL,
                                              "advisory = true  # too noisy to hold even 100%"};
    if (const auto found = smallest_tolerance(figures, figures.size(), pair.may_use_device())) {
      const double seconds =
          pair.seconds * static_cast<double>(found->pairs) / static_cast<double>(figures.size());
      all_seconds += seconds;
      setting = {found->tolerance, fmt::format("tolerance = \"{}\"  # {:.1f} s, {}; now {}",
                                               format_percent(found->tolerance), seconds,
                                               method_name(pair.samples.back().kind),
                                               format_percent(pair.policy.tolerance))};
    }
    auto& known = loosest[{pair.id().suite, pair.id().name}];
    known = std::max(known, setting);
  }
  std::string text = fmt::format(
      "# The smallest tolerances that this machine holds: {}.\n"
      "# With them, timing a clean change takes about {:.0f} s. Paste them at the end of {}.\n",
      printable(machine_fingerprint()), std::max(all_seconds, 1.0), kConfigFile);
  for (const auto& [key, setting] : loosest) {
    text +=
        fmt::format("\n[[rule]]\nsuite = {}\nmatch = {}\n{}\n", toml_string(glob_escape(key.first)),
                    toml_string(glob_escape(key.second)), setting.second);
  }
  return text;
}

const Subcommand kCalibrate(
    "calibrate", "Print the smallest tolerances that this machine can hold, as rules",
    [](CLI::App& command) {
      const auto scope = std::make_shared<Scope>();
      const auto seconds_each = std::make_shared<std::optional<double>>();
      add_head_option(command, *scope);
      add_selection_options(command, *scope);
      add_parsed_option(command, "--each", "TIME", *seconds_each, parse_seconds,
                        "The time to spend on each benchmark, now and at most in a check [5s]");
      return [scope, seconds_each] {
        print(calibrated_rules(time_against_itself(*scope, seconds_each->value_or(5))));
        return kPassed;
      };
    });

}  // namespace
}  // namespace flopgate
