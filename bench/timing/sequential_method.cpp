#include <cmath>

#include "evidence/comparison.hpp"
#include "harness/gbench/gbench.hpp"
#include "os/process.hpp"
#include "sequential_method.hpp"

namespace {

std::vector<flopgate::Benchmark> ten_repetitions(const std::filesystem::path& program,
                                                 const std::string& filter) {
  const std::string file = program.string() + ".json";
  flopgate::run({{program, "--benchmark_filter=" + filter, "--benchmark_repetitions=10",
                  "--benchmark_min_time=0.02", "--benchmark_out=" + file}});
  return flopgate::parse_results(flopgate::read_file(file), file);
}

// Two-sided, by the normal approximation with a continuity correction.
double mann_whitney_p(const std::vector<double>& a, const std::vector<double>& b) {
  double u = 0;
  for (const double x : a) {
    for (const double y : b) u += x > y ? 1 : 0;
  }
  const auto pairs = static_cast<double>(a.size() * b.size());
  const double deviation = std::sqrt(pairs * static_cast<double>(a.size() + b.size() + 1) / 12);
  return std::erfc((std::abs(u - pairs / 2) - 0.5) / deviation / std::sqrt(2));
}

}  // namespace

std::vector<bool> flagged_by_compare_py(const std::filesystem::path& base,
                                        const std::filesystem::path& head,
                                        const std::string& filter, double tolerance) {
  const auto before = ten_repetitions(base, filter);
  const auto after = ten_repetitions(head, filter);
  std::vector<bool> flagged;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const std::vector<double> a = flopgate::NoisyMetric().figures(before[i].result.runs);
    const std::vector<double> b = flopgate::NoisyMetric().figures(after.at(i).result.runs);
    flagged.push_back(mann_whitney_p(a, b) < 0.05 &&
                      flopgate::median(b) > flopgate::median(a) * (1 + tolerance));
  }
  return flagged;
}
