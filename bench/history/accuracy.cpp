// Measures the change points on real series, shuffled so that no step is true. A long block that
// was really slower stays so, and counts as a false change here.
//
// usage: history_accuracy SERIES.csv [SHUFFLES]
//
// The file has a row for each commit, oldest first, below a row of titles: the commit, its machine,
// its compiler, and then a time for each series, which may be empty.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <numeric>
#include <random>
#include <sstream>
#include <string>

#include "history/change_points.hpp"

namespace {

using flopgate::LogTime;
using flopgate::TimeStep;
using Series = std::vector<LogTime>;

std::vector<Series> read_series(const char* path) {
  std::ifstream file(path);
  std::vector<Series> all;
  std::map<std::string, std::size_t> machines;
  std::string line;
  std::getline(file, line);
  for (std::size_t commit = 0; std::getline(file, line); ++commit) {
    std::vector<std::string> cells;
    std::istringstream row(line);
    for (std::string cell; std::getline(row, cell, ',');) cells.push_back(cell);
    if (cells.size() < 3) continue;
    const std::size_t machine =
        machines.try_emplace(cells[1] + cells[2], machines.size()).first->second;
    all.resize(std::max(all.size(), cells.size() - 3));
    for (std::size_t i = 3; i < cells.size(); ++i) {
      const double time = std::strtod(cells[i].c_str(), nullptr);
      if (time > 0) all[i - 3].push_back({commit, machine, std::log(time)});
    }
  }
  std::erase_if(all, [](const Series& series) { return series.size() < 100; });
  return all;
}

// Each figure keeps its machine.
Series shuffled(const Series& series, std::size_t block, std::mt19937_64& random) {
  std::vector<std::size_t> starts;
  for (std::size_t start = 0; start < series.size(); start += block) starts.push_back(start);
  std::ranges::shuffle(starts, random);
  Series result;
  for (const std::size_t start : starts) {
    for (std::size_t i = start; i < std::min(start + block, series.size()); ++i) {
      result.push_back({result.size(), series[i].machine, series[i].value});
    }
  }
  return result;
}

std::vector<TimeStep> steps_of(const Series& series) {
  return flopgate::find_time_steps(series, {}).steps;
}

void measure(const std::vector<Series>& all, std::size_t block, int shuffles) {
  std::mt19937_64 random(block);
  double trials = 0;
  double flagged = 0;
  double found = 0;
  double covered = 0;
  for (const Series& original : all) {
    for (int i = 0; i < shuffles; ++i) {
      ++trials;
      Series series = shuffled(original, block, random);
      flagged += steps_of(series).empty() ? 0 : 1;
      const std::size_t margin = series.size() / 20;
      const std::size_t at = margin + random() % (series.size() - 2 * margin);
      for (LogTime& time : series) time.value += time.commit >= at ? std::log(1.3) : 0;
      const std::vector<TimeStep> steps = steps_of(series);
      found += std::ranges::any_of(steps, [&](const TimeStep& step) {
        return step.size > 0 && step.commit + 10 >= at && step.commit <= at + 10;
      });
      covered += std::ranges::any_of(steps, [&](auto& s) { return s.first <= at && at <= s.last; });
    }
  }
  std::printf(
      "blocks of %2zu: %.2f%% of %.0f have a change; +30%%: %.1f%% found within ten commits, "
      "%.1f%% in the range given\n",
      block, 100 * flagged / trials, trials, 100 * found / trials, 100 * covered / trials);
}

}  // namespace

int main(int count, char** arguments) {
  const std::vector<Series> all = count > 1 ? read_series(arguments[1]) : std::vector<Series>();
  if (all.empty()) {
    std::fputs("usage: history_accuracy SERIES.csv [SHUFFLES]\n", stderr);
    return 2;
  }
  std::size_t changes = 0;
  for (const Series& series : all) changes += steps_of(series).size();
  std::printf("as they are: %zu changes in %zu series\n", changes, all.size());
  const int shuffles = count > 2 ? std::stoi(arguments[2]) : 100;
  for (const std::size_t block : {1, 5, 10, 20}) measure(all, block, shuffles);
  return 0;
}
