// Google Benchmark, 1.5 and later.
#pragma once

#include "harness/harness.hpp"

namespace flopgate {

const Harness& google_benchmark();

/// The figure that a benchmark's author declared in code, by its word in the name: "iterations".
std::optional<double> declared(std::string_view listed_name, std::string_view setting);

Clock clock_of(std::string_view listed_name);

/// The flag that selects the benchmarks of exactly this name.
std::string filter_flag(std::string_view name);

/// The names that a program lists, without whatever else it prints. It notes the `start_up`.
Strings list_names(Program& program);

/// Where a launch writes its results.
inline fs::path result_path(const Program& program, const LaunchOptions& options = {}) {
  // The library keeps this path on the heap, so its length shifts what the benchmark allocates.
  return program.scratch.string() + std::string(1 + options.padding / 2, '/') +
         fmt::format("result{}.json", options.core ? std::to_string(*options.core) : "");
}

/// The benchmarks of one process's file, in its order, with their repetitions gathered and times in
/// nanoseconds. Throws Error, naming `file`, if it is cut off, malformed or from a dry run.
std::vector<Benchmark> parse_results(std::string json, const std::string& file);

/// The same for a file that may hold the rows of several processes: those of one benchmark become
/// its repetitions.
ResultFile parse_result_file(std::string json, const std::string& file);

}  // namespace flopgate
