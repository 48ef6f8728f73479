#include "verdict/benchmark.hpp"

#include <algorithm>

#include "text/printable.hpp"

namespace flopgate {

RuleTarget target_of(const Benchmark& benchmark) {
  return {benchmark.id.suite, benchmark.id.name, printable(benchmark.listed_name)};
}

void number_occurrences(std::vector<Benchmark>& benchmarks) {
  std::map<BenchmarkId, int> seen;
  for (Benchmark& benchmark : benchmarks) {
    benchmark.id.occurrence = 1;
    benchmark.id.occurrence = ++seen[benchmark.id];
  }
}

bool uses_real_time(std::string_view listed_name) {
  return std::ranges::count(split(listed_name, '/'), "real_time") > 0 ||
         uses_manual_time(listed_name);
}

bool uses_manual_time(std::string_view listed_name) {
  return std::ranges::count(split(listed_name, '/'), "manual_time") > 0;
}

}  // namespace flopgate
