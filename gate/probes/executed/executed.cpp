// Counts what a benchmark's timed loop executes, under callgrind.
#include <algorithm>
#include <cmath>
#include <list>

#include "harness/harness.hpp"
#include "os/machine.hpp"
#include "probes/executed/weights.hpp"
#include "probes/probe.hpp"

namespace flopgate {
namespace {

// Under callgrind, a second iteration of this length costs less than starting does.
constexpr double kCheapNanoseconds = 200'000;
// Threads that wait for each other vary their instructions a little.
constexpr double kRepeatsWithin = 0.001;
constexpr int kMostCounts = 5;

[[noreturn]] void explain_valgrind_failure(const Result& result) {
  const std::string said = lower_case(result.message);
  std::string remedy =
      "see that it runs under valgrind, which has no AVX-512 and takes no sanitizer";
  if (contains(said, "illegal")) {
    remedy =
        "valgrind runs nothing past AVX2: build with -mno-avx512f, or choose AVX-512 at run time";
  } else if (contains(said, "debuginfo")) {
    remedy = "this valgrind cannot read its debug information: build with -gdwarf-4";
  } else if (contains(said, "timed out")) {
    remedy = "counting is up to a thousand times slower than running: count a smaller case";
  }
  throw Error("{}\nunder valgrind: {}", remedy, result.message);
}

// One running launch of a benchmark under callgrind.
class CountingLaunch {
 public:
  // With `warm`, an iteration that is not counted does any lazy set-up first.
  CountingLaunch(const Benchmark& benchmark, bool warm)
      : benchmark_(benchmark),
        folder_(benchmark.program->scratch / "profile"),
        marks_(benchmark.program->harness->loop_marks(benchmark)) {
    const auto valgrind = find_program("valgrind", benchmark.program->command.environment);
    if (!valgrind || !marks_) return;
    remove_tree(folder_);
    fs::create_directories(folder_);
    Strings wrapper = {"env",
                       // Spinning workers and the binding of symbols would be counted.
                       "OMP_WAIT_POLICY=passive", "GOMP_SPINCOUNT=0", "KMP_BLOCKTIME=0",
                       "LD_BIND_NOW=1",
                       // It would download debug information for every system library.
                       "DEBUGINFOD_URLS=", *valgrind, "--quiet", "--command-line-only=yes",
                       "--vgdb=no", "--fair-sched=try",
                       // The executable may be a script that starts the benchmarks.
                       "--trace-children=yes",
                       "--callgrind-out-file=" + replace_all(folder_.string(), "%", "%%") + "/%p"};
    append(wrapper, callgrind_options(*marks_, benchmark.result.threads > 1));
    launch_.emplace(Launch{{&benchmark},
                           {.min_seconds = kOneIteration,
                            .warm_up_seconds = warm ? kOneIteration : 0,
                            .wrapper = wrapper}});
  }

  // Throws Error, with the remedy, if it cannot be counted.
  Observation finish() {
    if (!marks_) throw Error("its harness has no timed loop to count");
    if (!launch_) throw Error("valgrind is not on the PATH; install it (apt-get install valgrind)");
    const Launched launched = launch_->finish();
    const Result& result = launched.results.front();
    if (result.blames_machine) {
      throw MachineFault("this machine cannot count {}: {}", benchmark_.id.name, result.message);
    }
    if (result.outcome != Outcome::kRan) explain_valgrind_failure(result);
    require_disk_space(folder_);
    const double iterations = result.runs.back().iterations / result.threads;
    if (!(iterations >= 1)) throw Error("it does not report its iterations: {}", result.warning);
    for (const fs::path& file : fs::directory_iterator(folder_)) {
      const std::string text = read_file(file);
      const TimedLoops timed = read_timed_loops(text, *marks_);
      if (timed.loops.empty()) continue;
      if (weigh_profile(timed.other_threads, 1).counts[Metric::kExecutedFlops] > 0) {
        throw Error("its threads start workers of their own; {}", marks_->if_nested);
      }
      return weigh_profile(own_loop(timed, launched.cases_run), iterations);
    }
    throw Error("its timed loop cannot be found {}", marks_->if_missing);
  }

 private:
  // Its last loop, since those before it warm up or search for a number of iterations.
  const Profile& own_loop(const TimedLoops& timed, std::size_t namesakes) const {
    if (namesakes > 1 && (timed.loops.size() % namesakes != 0 || !marks_->is_regular)) {
      throw Error("its loop cannot be told from those of other cases of its name; rename it");
    }
    return timed.loops[timed.loops.size() / namesakes * benchmark_.listed_occurrence - 1];
  }

  const Benchmark& benchmark_;
  fs::path folder_;
  std::optional<LoopMarks> marks_;
  std::optional<RunningLaunch> launch_;
};

// A base that cannot be counted excuses the head, so one failure is not believed.
Observation finish_or_repeat(CountingLaunch& launch, const Benchmark& side, bool warm) {
  try {
    return launch.finish();
  } catch (const std::runtime_error&) {
    return CountingLaunch(side, warm).finish();
  }
}

// Both sides at once, as no count depends on the clock. One that cannot be counted drops out.
void count_once(std::vector<Benchmark*>& sides, bool warm) {
  std::list<CountingLaunch> launches;
  for (const Benchmark* side : sides) launches.emplace_back(*side, warm);
  for (Benchmark* side : sides) {
    try {
      side->observations.push_back(finish_or_repeat(launches.front(), *side, warm));
    } catch (const Error& error) {
      side->unobservable = error.what();
      side->observations.clear();
    }
    launches.pop_front();
  }
  std::erase_if(sides, [](const Benchmark* side) { return side->observations.empty(); });
}

bool repeats(const Benchmark* side) {
  const std::vector<Observation>& all = side->observations;
  return all.size() > 1 && std::ranges::all_of(all, [&](const Observation& other) {
           return std::ranges::all_of(all[0].counts, [&](const auto& first) {
             return std::abs(first.second - other.counts.at(first.first)) <=
                    kRepeatsWithin * first.second;
           });
         });
}

class ExecutedProbe : public Probe {
 public:
  std::string_view activity() const override { return "counting the instructions"; }

  bool is_wanted(const BenchmarkPair& pair, const Sides& sides) const override {
    const Policy policy = counting_policy(pair, sides);
    return policy.executed.counts || policy.instruction_tolerance;
  }

  BenchmarkPair observe(BenchmarkPair pair, const Sides& sides,
                        const WouldFail& would_fail) const override {
    if (pair.runs_on_gpu(*pair.head)) return pair;
    std::vector<Benchmark*> open = {&*pair.head};
    if (pair.both_ran()) open.push_back(&*pair.base);
    const bool starts_warm = std::ranges::any_of(open, [](const Benchmark* side) {
      return side->result.runs.front().real_nanoseconds < kCheapNanoseconds;
    });
    count_once(open, starts_warm);
    const auto all_repeat = [&] { return std::ranges::all_of(open, repeats); };
    for (int counts = 2; counts <= kMostCounts && would_fail(pair, sides) && !all_repeat();
         ++counts) {
      count_once(open, true);
      // Lazy set-up in the first iteration must not fail a benchmark.
      if (counts > 2 || starts_warm || all_repeat()) continue;
      for (Benchmark* side : open) side->observations.erase(side->observations.begin());
    }
    return pair;
  }

  Strings notes(const std::vector<const BenchmarkPair*>& observed) const override {
    const auto on_gpu = static_cast<std::size_t>(std::ranges::count_if(
        observed, [](const BenchmarkPair* pair) { return pair->runs_on_gpu(*pair->head); }));
    Strings said;
    if (on_gpu > 0) {
      said.push_back("executed counts do not apply to a GPU, and were not taken for " +
                     counted(on_gpu, "benchmark"));
    }
    if (on_gpu < observed.size() && has_avx512()) {
      said.emplace_back(
          "valgrind hides this processor's AVX-512, so code that chooses at run time was counted "
          "on "
          "its AVX2 path");
    }
    return said;
  }
};

}  // namespace

const Probe& executed_probe() {
  static const ExecutedProbe probe;
  return probe;
}

}  // namespace flopgate
