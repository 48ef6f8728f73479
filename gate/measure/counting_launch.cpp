#include "measure/counting_launch.hpp"

#include "measure/weigh_profile.hpp"

namespace flopgate {
namespace {

Strings valgrind_command(const fs::path& valgrind, const fs::path& folder,
                         const Benchmark& benchmark) {
  Strings command = {"env",
                     // Spinning workers and the binding of symbols would be counted.
                     "OMP_WAIT_POLICY=passive", "GOMP_SPINCOUNT=0", "KMP_BLOCKTIME=0",
                     "LD_BIND_NOW=1",
                     // It would download debug information for every system library.
                     "DEBUGINFOD_URLS=", valgrind, "--quiet", "--command-line-only=yes",
                     "--vgdb=no", "--fair-sched=try",
                     // The executable may be a script that starts the benchmarks.
                     "--trace-children=yes",
                     "--callgrind-out-file=" + replace_all(folder.string(), "%", "%%") + "/%p"};
  for (std::string& option : callgrind_options(benchmark.result.threads > 1)) {
    command.push_back(std::move(option));
  }
  return command;
}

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

// Its last loop, since those before it warm up or search for a number of iterations.
const Profile& own_loop(const TimedLoops& timed, const Benchmark& benchmark,
                        std::size_t namesakes) {
  if (namesakes > 1 &&
      (timed.loops.size() % namesakes != 0 || contains(benchmark.listed_name, "/min_"))) {
    throw Error("its loop cannot be told from those of other cases of its name; rename it");
  }
  return timed.loops[timed.loops.size() / namesakes * benchmark.listed_occurrence - 1];
}

}  // namespace

CountingLaunch::CountingLaunch(const Harness& harness, const Benchmark& benchmark, bool warm)
    : benchmark_(benchmark), folder_(harness.profile_folder()) {
  const auto valgrind = find_program("valgrind", harness.command_for(benchmark.id).environment);
  if (!valgrind) return;
  remove_tree(folder_);
  fs::create_directories(folder_);
  launch_.emplace(harness, benchmark,
                  LaunchOptions{.min_seconds = kOneIteration,
                                .warm_up_seconds = warm ? kOneIteration : 0,
                                .wrapper = valgrind_command(*valgrind, folder_, benchmark)});
}

Execution CountingLaunch::finish() {
  if (!launch_) throw Error("valgrind is not on the PATH; install it (apt-get install valgrind)");
  const Launched launched = launch_->finish();
  if (launched.result.blames_machine) {
    throw MachineFault("this machine cannot count {}: {}", benchmark_.id.name,
                       launched.result.message);
  }
  if (launched.result.outcome != Outcome::kRan) explain_valgrind_failure(launched.result);
  require_disk_space(folder_);
  const double iterations = launched.result.runs.back().iterations / launched.result.threads;
  if (!(iterations >= 1)) {
    throw Error(
        "it does not report its iterations; use DisplayAggregatesOnly for ReportAggregatesOnly");
  }
  for (const fs::path& file : fs::directory_iterator(folder_)) {
    const std::string text = read_file(file);
    const TimedLoops timed = read_timed_loops(text);
    if (timed.loops.empty()) continue;
    if (weigh_profile(timed.other_threads, 1).flops > 0) {
      throw Error("its Threads() start workers of their own; count a case without Threads()");
    }
    return weigh_profile(own_loop(timed, benchmark_, launched.namesakes), iterations);
  }
  throw Error(
      "its timed loop cannot be found without the symbols of benchmark::State; do not strip the "
      "executable, and keep link-time optimisation out of Google Benchmark");
}

}  // namespace flopgate
