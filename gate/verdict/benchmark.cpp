#include "verdict/benchmark.hpp"

#include <algorithm>
#include <charconv>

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

std::optional<double> declared(std::string_view listed_name, std::string_view setting) {
  const std::string mark = "/" + std::string(setting) + ":";
  const std::size_t at = listed_name.rfind(mark);
  if (at == std::string_view::npos) return std::nullopt;
  double figure = 0;
  std::from_chars(listed_name.data() + at + mark.size(), listed_name.data() + listed_name.size(),
                  figure);
  return figure;
}

bool uses_manual_time(std::string_view listed_name) {
  return std::ranges::count(split(listed_name, '/'), "manual_time") > 0;
}

}  // namespace flopgate
