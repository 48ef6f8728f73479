#include "history/levels.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <unordered_map>

namespace flopgate {
namespace {

// Manual times may have no noise at all.
constexpr double kLeastDeviation = 0.001;

// Unlike the mean of the middle two, it never falls between two clusters.
double middle_value(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

double deviation_from(const std::vector<double>& distances) {
  // Of a normal variable: the median of its size, and its deviation within the cut.
  constexpr double kMedianSize = 0.6745;
  constexpr double kCut = 2.5;
  constexpr double kDeviationWithinCut = 0.9546;
  const double cut = kCut * middle_value(distances) / kMedianSize;
  double squares = 0;
  double count = 0;
  for (const double distance : distances) {
    if (distance > cut) continue;
    squares += distance * distance;
    ++count;
  }
  // An estimate from few figures may be far too low.
  constexpr double kDoubt = 8;
  return std::sqrt(squares / count / 2) / kDeviationWithinCut * (1 + kDoubt / count);
}

struct MachineFigures {
  std::vector<double> values;
  double deviation = 0;

  double level() const {
    double centre = middle_value(values);
    for (int round = 0; round < 3; ++round) {
      double sum = 0;
      double count = 0;
      for (const double value : values) {
        if (std::abs(value - centre) > kOutlierDeviations * deviation) continue;
        sum += value;
        ++count;
      }
      centre = sum / count;
    }
    return centre;
  }
  double weight() const { return static_cast<double>(values.size()) / (deviation * deviation); }
};

std::map<std::size_t, MachineFigures> by_machine(std::span<const LogTime> times,
                                                 std::size_t split = 0, double step = 0) {
  std::map<std::size_t, MachineFigures> machines;
  for (std::size_t i = 0; i < times.size(); ++i) {
    MachineFigures& figures = machines[times[i].machine];
    figures.values.push_back(times[i].value - (i >= split ? step : 0));
    figures.deviation = times[i].deviation;
  }
  return machines;
}

double step_size(std::span<const LogTime> times, std::size_t split) {
  const auto later = by_machine(times.subspan(split));
  double sum = 0;
  double weights = 0;
  for (const auto& [machine, before] : by_machine(times.first(split))) {
    const auto after = later.find(machine);
    if (after == later.end()) continue;
    const double weight = 1 / (1 / before.weight() + 1 / after->second.weight());
    sum += weight * (after->second.level() - before.level());
    weights += weight;
  }
  return weights > 0 ? sum / weights : 0;
}

}  // namespace

double loss_of(const LogTime& time, double level) {
  const double distance = (time.value - level) / time.deviation;
  return std::min(distance * distance / 2, kOutlierLoss);
}

void estimate_noise(std::vector<LogTime>& times) {
  constexpr std::size_t kEnoughForItsOwn = 4;
  constexpr double kClearlyNoisier = 3;
  constexpr double kMostOverPooled = 30;  // bounds the work of cheapest_splits()
  std::map<std::size_t, std::vector<double>> distances;
  std::vector<double> all;
  ByMachine latest;
  for (const LogTime& time : times) {
    const auto [known, is_new] = latest.try_emplace(time.machine, time.value);
    if (is_new) continue;
    all.push_back(std::abs(time.value - known->second));
    distances[time.machine].push_back(all.back());
    known->second = time.value;
  }
  const double pooled = std::max(all.empty() ? 0 : deviation_from(all), kLeastDeviation);
  ByMachine own;
  for (const auto& [machine, some] : distances) {
    if (some.size() < kEnoughForItsOwn) continue;
    // By chance alone, half of all machines seem noisier than the rest.
    const double deviation = deviation_from(some);
    if (deviation > pooled * (1 + kClearlyNoisier / std::sqrt(some.size())))
      own[machine] = deviation;
  }
  for (LogTime& time : times) {
    time.deviation = std::clamp(own[time.machine], pooled, kMostOverPooled * pooled);
  }
}

ByMachine machine_levels(std::span<const LogTime> times, std::size_t split, double step) {
  ByMachine levels;
  for (const auto& [machine, figures] : by_machine(times, split, step)) {
    levels[machine] = figures.level();
  }
  return levels;
}

ByMachine rough_offsets(std::span<const LogTime> times) {
  // By a machine's first figure: the neighbouring pairs that tie it to one that came earlier.
  std::map<std::size_t, std::vector<std::pair<const LogTime*, const LogTime*>>> ties;
  std::map<std::size_t, std::size_t> first;
  for (std::size_t i = 0; i < times.size(); ++i) {
    const std::size_t own = first.try_emplace(times[i].machine, i).first->second;
    const std::size_t other = first.at(times[i == 0 ? 0 : i - 1].machine);
    if (own > other) ties[own].emplace_back(&times[i], &times[i - 1]);
    if (own < other) ties[other].emplace_back(&times[i - 1], &times[i]);
  }
  ByMachine offsets = {{times.front().machine, 0}};
  for (const auto& [start, pairs] : ties) {
    std::vector<double> guesses;
    for (const auto& [own, other] : pairs) {
      guesses.push_back(own->value - other->value + offsets.at(other->machine));
    }
    offsets[times[start].machine] = middle_value(std::move(guesses));
  }
  return offsets;
}

StepFit fit_step(std::span<const LogTime> times, std::size_t split) {
  StepFit fit{.size = step_size(times, split)};
  fit.before = machine_levels(times, split, fit.size);
  const ByMachine flat = machine_levels(times);
  for (std::size_t i = 0; i < times.size(); ++i) {
    const LogTime& time = times[i];
    fit.gain += loss_of(time, flat.at(time.machine)) -
                loss_of(time, fit.before.at(time.machine) + (i >= split ? fit.size : 0));
  }
  return fit;
}

// Viterbi's algorithm over a grid of levels. Scores are the loss saved against all figures being
// outliers, so a figure changes only those of the few levels near it.
std::vector<std::size_t> cheapest_splits(std::span<const LogTime> times, const ByMachine& offsets,
                                         double penalty) {
  struct Stretch {
    double score = 0;
    std::size_t start = 0;
  };
  constexpr double kLevelsPerDeviation = 2;
  const double spacing =
      std::ranges::min(times, {}, &LogTime::deviation).deviation / kLevelsPerDeviation;
  std::unordered_map<std::int64_t, Stretch> by_level;
  std::vector<std::size_t> last_start;  // of the best splitting that ends with each figure
  Stretch best;
  for (std::size_t i = 0; i < times.size(); ++i) {
    LogTime time = times[i];
    time.value -= offsets.at(time.machine);
    const Stretch fresh{best.score - penalty, i};
    const double reach = kOutlierDeviations * time.deviation;
    const std::int64_t highest = std::llround((time.value + reach) / spacing);
    for (std::int64_t level = std::llround((time.value - reach) / spacing); level <= highest;
         ++level) {
      Stretch& stretch = by_level[level];
      if (fresh.score > stretch.score) stretch = fresh;
      stretch.score += kOutlierLoss - loss_of(time, static_cast<double>(level) * spacing);
      if (stretch.score > best.score) best = stretch;
    }
    last_start.push_back(best.start);
  }
  std::vector<std::size_t> splits;
  for (std::size_t start = best.start; start > 0; start = last_start[start - 1]) {
    splits.push_back(start);
  }
  std::ranges::reverse(splits);
  return splits;
}

}  // namespace flopgate
