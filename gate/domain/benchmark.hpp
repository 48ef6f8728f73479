// A benchmark on one side: its identity, and what running it gave.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "domain/metric.hpp"
#include "domain/profile.hpp"
#include "stats/unpaired.hpp"

namespace flopgate {

/// All text in it is printable.
struct BenchmarkId {
  std::string suite;
  std::string executable;
  std::string name;
  int occurrence = 1;  ///< Tells apart cases that share a name.

  /// "name", or for a later occurrence "name #2".
  std::string numbered_name() const {
    return occurrence > 1 ? name + " #" + std::to_string(occurrence) : name;
  }

  /// The same without its arguments: "gemm" for "gemm/n:64".
  BenchmarkId family() const {
    return {suite, executable, name.substr(0, name.find_first_of("/["))};
  }

  auto operator<=>(const BenchmarkId&) const = default;
};

/// One repetition. Times are per iteration.
struct Run {
  double real_nanoseconds = 0;
  double cpu_nanoseconds = 0;
  std::map<std::string, double> counters;
  double iterations = 0;  ///< Of all its threads; zero if unknown.
};

enum class Outcome {
  kRan,
  kSkipped,      ///< It skipped itself.
  kErrored,      ///< It reported an error.
  kNoDevice,     ///< It did one of those, or ended, saying that its GPU is missing.
  kFailed,       ///< It crashed, hung or left no usable result.
  kUnavailable,  ///< It was not launched: its commit does not build, say.
};

/// The iterations that a counter covers, where that changes its value.
struct CounterSpan {
  double covered;
  double wanted;  ///< Two launches with this many or more compare.
};

/// What one launch gave for one benchmark.
struct Result {
  Outcome outcome = Outcome::kUnavailable;
  std::string message;  ///< Why it did not run.
  std::string label;
  std::vector<Run> runs;  ///< At least one if it ran.
  /// Where only aggregates were reported, `runs` holds their median and this their spread.
  std::optional<Summary> aggregate_real_time;
  int threads = 1;
  bool ran_as_asked = false;  ///< A launch could be told to run more iterations.
  /// The failure does not show that the commit is broken: it was killed, say, or had run before.
  bool blames_machine = false;
  std::string warning;  ///< Reads on from "for 2 benchmarks, such as NAME,".
  std::map<std::string, CounterSpan> counter_spans;
  /// Versions of a harness may mean different things by their figures. Times compare once they are
  /// multiplied by the scale, and counters only if the versions are equal.
  double time_scale = 1;
  int counter_version = 0;
};

/// What a probe counted in one iteration, on all threads.
struct Observation {
  std::map<Metric, double> counts;
  std::map<std::string, double> by_function;  ///< Instructions, without those of its callees.
};

/// The time that a benchmark goes by, and divides its rates by.
enum class Clock { kProcessor, kWall, kItsOwn };

struct Program;

struct Benchmark {
  BenchmarkId id;
  std::string listed_name;  ///< The program's own bytes for it.
  int listed_occurrence = 1;
  Result result;  ///< Of its first launch, or of a later one that failed.
  Clock clock = Clock::kProcessor;
  std::shared_ptr<const Program> program;  ///< Null once it cannot be launched, as in a file.
  bool shares_launch = false;              ///< One launch gives all the cases of its program.
  std::string stand_in;  ///< At the base: the ancestor that it comes from, if the base is broken.

  // What its first launch showed.
  bool keeps_one_core_busy = false;  ///< One thread that never waits, so it can share a core.
  bool uses_gpu = false;
  std::size_t most_threads = 0;
  double peak_bytes = 0;
  std::vector<std::string> mapped_files;    ///< Those in its workspace that it ran code from.
  std::vector<std::string> borrowed_files;  ///< And those in the user's working tree.
  double smoke_seconds = 0;

  std::vector<Observation> observations;       ///< One for each time that a probe counted it.
  std::map<Metric, std::string> unobservable;  ///< Why it could not be, with the remedy.
  std::map<Metric, CallProfile> profiles;

  /// Each count that was taken of a metric.
  std::vector<double> counts_of(Metric metric) const {
    std::vector<double> counts;
    for (const Observation& one : observations) {
      if (one.counts.contains(metric)) counts.push_back(one.counts.at(metric));
    }
    return counts;
  }

  bool ran() const { return result.outcome == Outcome::kRan; }
};

/// Numbers the benchmarks that share a name and an executable, in their order.
inline void number_occurrences(std::vector<Benchmark>& benchmarks) {
  std::map<BenchmarkId, int> seen;
  for (Benchmark& benchmark : benchmarks) {
    benchmark.id.occurrence = 1;
    benchmark.id.occurrence = ++seen[benchmark.id];
  }
}

}  // namespace flopgate
