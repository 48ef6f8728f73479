// The sampler and the judge without processes, files or git.
#pragma once

#include <algorithm>
#include <cmath>

#include "evidence/selection.hpp"
#include "judge/accept.hpp"
#include "judge/judge.hpp"
#include "render/render.hpp"
#include "sampling/sampler.hpp"
#include "support/answer.hpp"
#include "support/case_line.hpp"
#include "support/random.hpp"
#include "text/quantity.hpp"

/// Plays benchmarks from lines such as `op;ms=1;flops=8`, on a clock of its own. A line has:
///   ms            its manual time; or cpu_ms, for one busy thread
///   noise         the deviation of its logarithm
///   flops, counter.NAME, label
///   error, crash, killed        in its launches from `from` until `until`
///   lock          it fails beside the other side
///   all           one launch gives every case
///   slow          the share of its launches that take twice as long; unlucky: those as built do
///   rare          a launch of so many iterations takes twice as long; 0 for none
///   sleeps        from this launch on it also waits, for as long as it runs
///   spins         beside the other side it uses half its time
///   changed       it reaches a changed function
///   rigid         it fails in any other layout
class ScriptedLauncher : public flopgate::Launcher {
 public:
  std::vector<flopgate::Benchmark> list(const std::string& side, const std::string& lines,
                                        const std::string& suite = "main") {
    const auto program = std::make_shared<flopgate::Program>(flopgate::Program{.name = side});
    std::vector<flopgate::Benchmark> all;
    std::map<std::string, int> seen;
    for (const std::string& line : flopgate::split(lines, '\n')) {
      const Case c = parse(line);
      const std::string name = c.name + (c.has("ms") ? "/manual_time" : "");
      all.push_back({{suite, "bench", name}, name, ++seen[name]});
      all.back().clock = c.has("ms") ? flopgate::Clock::kItsOwn : flopgate::Clock::kProcessor;
      all.back().program = program;
      all.back().shares_launch = c.has("all");
      cases_[{side, name, seen[name]}] = {c, 0};
    }
    flopgate::number_occurrences(all);
    return all;
  }

  flopgate::Launched alone(const flopgate::Launch& launch) override {
    order += launch.program().name[0];
    return play(launch, false);
  }

  std::vector<flopgate::Launched> together(const std::vector<flopgate::Launch>& launches) override {
    std::vector<flopgate::Launched> all;
    order += '(';
    for (const flopgate::Launch& launch : launches) {
      order += launch.program().name[0];
      all.push_back(play(launch, !all.empty()));
    }
    order += ')';
    return all;
  }

  std::unique_ptr<flopgate::Layouts> layouts() override {
    return std::make_unique<ScriptedLayouts>(*this);
  }
  std::size_t cores() const override { return usable_cores; }
  double seconds() const override { return seconds_; }

  std::string order;  ///< "bh(hb)": base and head alone, then both at once.
  flopgate::CodeStudy code{.has_changes = false};
  std::size_t usable_cores = 1;
  std::set<std::uint64_t> layouts_used;

 private:
  class ScriptedLayouts : public flopgate::Layouts {
   public:
    explicit ScriptedLayouts(ScriptedLauncher& launcher) : launcher_(launcher) {}
    ~ScriptedLayouts() override { launcher_.layout_ = kAsBuilt; }

    flopgate::CodeStudy study(const flopgate::BenchmarkPair& /*pair*/,
                              bool /*varies_identical*/) override {
      return launcher_.code;
    }
    void arrange(const flopgate::BenchmarkPair& /*pair*/, std::uint64_t layout) override {
      launcher_.layouts_used.insert(launcher_.layout_ = layout);
    }
    bool has_trapped(const flopgate::BenchmarkPair& /*pair*/) override { return false; }

   private:
    ScriptedLauncher& launcher_;
  };

  flopgate::Launched play(const flopgate::Launch& launch, bool beside_another) {
    flopgate::Launched launched{.usage = {.cpu_seconds = 1, .main_thread_cpu_seconds = 1}};
    for (const flopgate::Benchmark* benchmark : launch.cases) {
      auto& [c, launches] =
          cases_.at({launch.program().name, benchmark->listed_name, benchmark->listed_occurrence});
      launched.results.push_back(result_of(c, ++launches, beside_another));
      if (c.has("sleeps") && launches >= c.whole("sleeps")) {
        launched.usage.waits = 2;
        launched.results.back().runs.at(0).real_nanoseconds *= 2;
      }
      if (c.has("spins") && launch.options.shares_core)
        launched.results.back().runs.at(0).cpu_nanoseconds /= 2;
      if (c.has("rare")) run_as_asked(c, launch.options, launched);
    }
    return launched;
  }

  void run_as_asked(const Case& c, const flopgate::LaunchOptions& options,
                    flopgate::Launched& launched) const {
    flopgate::Result& result = launched.results.back();
    launched.usage.cpu_seconds = launched.usage.main_thread_cpu_seconds = 3 * options.min_seconds;
    const double iterations = 1.4 * options.min_seconds * 1e3 / c.number("cpu_ms");
    const bool pays = c.number("rare") > 0 && iterations >= c.number("rare");
    result.ran_as_asked = true;
    if (pays && layout_ == flopgate::Layouts::kTrapped) result = {};
    for (flopgate::Run& run : result.runs) {
      run.iterations = iterations;
      run.real_nanoseconds = run.cpu_nanoseconds *= pays ? 2 : 1;
    }
  }

  flopgate::Result result_of(const Case& c, int launch, bool beside_another) {
    using flopgate::Outcome;
    const bool is_as_built = layout_ == flopgate::Layouts::kAsBuilt;
    if ((c.has("changed") && layout_ == flopgate::Layouts::kTrapped) ||
        (c.has("rigid") && !is_as_built)) {
      return {.outcome = Outcome::kFailed, .message = "it exited"};
    }
    const bool is_slow =
        (c.has("unlucky") && is_as_built) || (c.has("slow") && random_.chance(c.number("slow")));
    const double time = (is_slow ? 2e6 : 1e6) * (c.number("ms") + c.number("cpu_ms")) *
                        std::exp(c.number("noise") * random_.normal());
    seconds_ += 10 * time / 1e9;
    if (launch >= c.whole("from") && (!c.has("until") || launch <= c.whole("until"))) {
      if (c.has("error")) return {.outcome = Outcome::kErrored, .message = c.text("error")};
      if (c.has("crash") || c.has("killed") || (c.has("lock") && beside_another)) {
        return {.outcome = Outcome::kFailed,
                .message = "it crashed",
                .blames_machine = c.has("killed")};
      }
    }
    flopgate::Run run{time, time, {}, 10};
    for (const auto& [key, value] : c.settings) {
      if (key == "flops" || key.starts_with("counter."))
        run.counters[key.substr(key.find('.') + 1)] = c.number(key);
    }
    return {
        .outcome = Outcome::kRan, .label = c.has("label") ? c.text("label") : "", .runs = {run}};
  }

  std::map<std::tuple<std::string, std::string, int>, std::pair<Case, int>> cases_;
  Random random_{1};
  double seconds_ = 0;
  std::uint64_t layout_ = flopgate::Layouts::kAsBuilt;
};

inline Answer answer_of(const flopgate::Report& report) {
  return {static_cast<int>(verdict_of(report)), render_terminal(report, {}), render_errors(report),
          parse_json(render_json(report)), render_markdown(report)};
}

/// The scenarios' Project, in memory.
class ScriptedProject {
 public:
  /// `more` follows the keys of the one suite.
  void configure(const std::string& more = "") {
    sides.head.config = flopgate::parse_config(
        "[build]\ncommands = []\n[[suite]]\nname = 'main'\nexecutable = 'bench'\n" + more,
        "flopgate.toml");
  }

  void cases(const std::string& lines) { head_ = lines; }

  void start(const std::string& lines, const std::string& more = "") {
    configure(more);
    cases(lines);
    merge();
  }

  void merge() {
    base_ = head_;
    sides.base = sides.head;
    sides.base_commit += "0";
  }

  flopgate::Evidence gather(const flopgate::Selection& selection = {}) {
    flopgate::Evidence evidence = smoke_tested(selection);
    evidence.benchmarks = flopgate::Sampler{launcher, progress_}.sample(evidence.benchmarks, sides);
    return evidence;
  }

  /// It takes --strict, or --filter and a glob.
  Answer check(const flopgate::Strings& options = {}) {
    flopgate::Evidence evidence = gather(
        {.filters = options.size() == 2 ? flopgate::Strings{options[1]} : flopgate::Strings{}});
    evidence.strict = options.size() == 1;
    return answer_of(judge(evidence));
  }

  /// It takes --slower, --counter, --by and --reason, each with its value.
  Answer accept(const flopgate::Strings& options = {}) {
    std::map<std::string, std::string> given;
    for (std::size_t i = 0; i < options.size(); i += 2) given[options[i]] = options[i + 1];
    flopgate::Acceptance acceptance{.reason = given["--reason"]};
    if (!options.empty())
      acceptance.slower = {given["--slower"], given["--counter"],
                           flopgate::parse_percent(given["--by"])};
    flopgate::Evidence evidence = smoke_tested({});
    const flopgate::Baselines old = sides.head.baselines;
    const flopgate::Baselines& now = evidence.sides.head.baselines = sides.head.baselines =
        flopgate::accept(evidence, acceptance);
    const bool is_new = now.benchmarks != old.benchmarks || now.removals != old.removals ||
                        now.allowances != old.allowances;
    return {0, render_acceptance(flopgate::Strings(is_new ? 1 : 0, "baselines"),
                                 judge_acceptance(evidence))};
  }

  flopgate::Sides sides;
  ScriptedLauncher launcher;

 private:
  flopgate::Evidence smoke_tested(const flopgate::Selection& selection) {
    std::vector<flopgate::Benchmark> base = launcher.list("base", base_);
    std::vector<flopgate::Benchmark> head = launcher.list("head", head_);
    for (const auto& pair : flopgate::Sampler{launcher, progress_}.smoke_test(
             candidates(base, head, sides, selection))) {
      if (pair.base) *std::ranges::find(base, pair.base->id, &flopgate::Benchmark::id) = *pair.base;
      if (pair.head) *std::ranges::find(head, pair.head->id, &flopgate::Benchmark::id) = *pair.head;
    }
    launcher.order.clear();
    flopgate::Evidence evidence{.selection = selection, .sides = sides};
    evidence.benchmarks = with_risk(select(base, head, sides, selection, {}),
                                    false_alarm_rate(sides, selection, false));
    return evidence;
  }

  std::string base_;
  std::string head_;
  static inline flopgate::Progress progress_;
};
