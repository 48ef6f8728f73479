// A benchmark as one side has it: who it is, and what running it gave.
#pragma once

#include <array>
#include <compare>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/rules.hpp"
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

  auto operator<=>(const BenchmarkId&) const = default;
};

/// A MemoryManager watches so many iterations, or all if there are fewer.
inline constexpr double kMemoryIterations = 16;

/// One repetition. Times are per iteration.
struct Run {
  double real_nanoseconds = 0;
  double cpu_nanoseconds = 0;
  std::map<std::string, double> counters;
  double iterations = 0;  ///< Of all its threads; zero where only aggregates were reported.
};

enum class Outcome {
  kRan,
  kSkipped,      ///< It called SkipWithMessage.
  kErrored,      ///< It called SkipWithError.
  kNoDevice,     ///< It did one of those, or ended, saying that its GPU is missing.
  kFailed,       ///< It crashed, hung or left no usable result.
  kUnavailable,  ///< It was not launched: its commit does not build, say.
};

/// Major, minor and patch. Zeros before 1.8.4, which do not say.
using LibraryVersion = std::array<int, 3>;

struct Result {
  Outcome outcome = Outcome::kUnavailable;
  std::string message;  ///< Why it did not run.
  std::string label;
  std::vector<Run> runs;  ///< At least one if it ran.
  /// Where only aggregates were reported, `runs` holds their median and this their spread.
  std::optional<Summary> aggregate_real_time;
  int threads = 1;
  bool only_aggregates = false;  ///< Which may hide the errors of single repetitions.
  /// The failure does not show that the commit is broken: it was killed, say, or had run before.
  bool blames_machine = false;
  LibraryVersion library{};
};

/// What one iteration of the timed loop executed, on all threads.
struct Execution {
  double flops = 0;
  double instructions = 0;
  std::map<std::string, double> by_function;  ///< Instructions, without those of its callees.
};

struct Benchmark {
  BenchmarkId id;
  std::string listed_name;  ///< The executable's own bytes for it.
  int listed_occurrence = 1;
  Result result;
  bool keeps_one_core_busy = false;  ///< One thread that never waits, so it can share a core.

  bool uses_gpu = false;
  std::string stand_in;  ///< At the base: the ancestor that it comes from, if the base is broken.
  std::size_t most_threads = 0;
  double survey_seconds = 0;

  std::vector<Execution> executions;  ///< One for each time that it was counted.
  std::string uncountable;            ///< Why it could not be, with the remedy.

  bool ran() const { return result.outcome == Outcome::kRan; }
};

RuleTarget target_of(const Benchmark& benchmark);

/// Numbers the benchmarks that share a name and an executable, in their order.
void number_occurrences(std::vector<Benchmark>& benchmarks);

/// Whether Google Benchmark runs this benchmark on `real_time` rather than `cpu_time`.
bool uses_real_time(std::string_view listed_name);

/// The figure that its author declared in code, by its word in the name: "iterations", "min_time".
std::optional<double> declared(std::string_view listed_name, std::string_view setting);

/// Whether it reports its own time.
bool uses_manual_time(std::string_view listed_name);

}  // namespace flopgate
