// Reads the JSON that Google Benchmark 1.5 to 1.9.5 writes.
#pragma once

#include <string>
#include <vector>

#include "verdict/benchmark.hpp"

namespace flopgate {

/// The benchmarks of a file, in its order, with their repetitions gathered and times in
/// nanoseconds. Throws Error, naming `file`, if it is cut off, malformed or from a dry run.
std::vector<Benchmark> parse_results(std::string json, const std::string& file);

/// The same for a file that may hold the rows of several processes: those of one benchmark become
/// its repetitions.
std::vector<Benchmark> parse_joined_results(std::string json, const std::string& file);

}  // namespace flopgate
