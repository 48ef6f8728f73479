// Fitting constant levels to noisy figures from several machines. A figure's loss is half its
// squared distance from the level, in deviations, but at most kOutlierLoss: however far out an
// outlier lies, it counts little.
#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <unordered_map>

#include "history/change_points.hpp"

namespace flopgate {
namespace {

constexpr double kOutlierDeviations = 3;
constexpr double kOutlierLoss = kOutlierDeviations * kOutlierDeviations / 2;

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

// Each machine's level over the first one's, from neighbouring figures alone, so that steps in the
// series hardly matter.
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

struct StepFit {
  double size = 0;
  double gain = 0;  ///< The loss that it saves: the logarithm of its likelihood ratio.
  ByMachine before;
};

// One step for all machines, each at a level of its own. So a machine is evidence only if it has
// figures on both sides of `split`.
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

// Where the stretches begin, but for the first, that make the sum of the losses and of `penalty`
// for each stretch least. It takes linear time.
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

double looks_at(std::size_t length) {
  constexpr std::size_t kLeastLength = 200;
  return static_cast<double>(std::max(length, kLeastLength));
}

class Segmentation {
 public:
  // `length` is that of the whole series, of which `times` is one era.
  Segmentation(std::span<const LogTime> times, std::size_t length)
      : times_(times),
        length_(length),
        least_gain_(std::pow(boost::math::erfc_inv(kFalseChangeRisk / looks_at(length)), 2)) {}

  // The offsets only propose splits. Each must then stand with every machine at its own level.
  void split(const ByMachine& offsets) {
    edges_ = {0};
    for (std::size_t at : cheapest_splits(times_, offsets, least_gain_)) {
      while (at > 0 && !starts_commit(at)) --at;
      if (at > edges_.back()) edges_.push_back(at);
    }
    edges_.push_back(times_.size());
    drop_weak_splits();
  }

  ByMachine offsets() const {
    std::vector<LogTime> flattened(times_.begin(), times_.end());
    double level = 0;
    for (std::size_t edge = 1; edge + 1 < edges_.size(); ++edge) {
      level += fit_at(edge).size;
      for (std::size_t i = edges_[edge]; i < edges_[edge + 1]; ++i) flattened[i].value -= level;
    }
    return machine_levels(flattened);
  }

  void add_shifts(std::vector<LevelShift>& found) const {
    for (std::size_t edge = 1; edge + 1 < edges_.size(); ++edge) {
      const StepFit fit = fit_at(edge);
      found.push_back({fit.size, chance_in_series(std::sqrt(2 * fit.gain), length_),
                       places_of(fit, edges_[edge - 1], edges_[edge + 1])});
    }
  }

 private:
  bool starts_commit(std::size_t at) const { return times_[at].commit != times_[at - 1].commit; }

  StepFit fit_at(std::size_t edge) const {
    const std::size_t start = edges_[edge - 1];
    return fit_step(times_.subspan(start, edges_[edge + 1] - start), edges_[edge] - start);
  }

  // Each round drops those that are weaker than their neighbours, which may gain by it.
  void drop_weak_splits() {
    for (std::size_t count = 0; count != edges_.size();) {
      count = edges_.size();
      std::vector<double> gains(count, least_gain_);
      for (std::size_t edge = 1; edge + 1 < count; ++edge) gains[edge] = fit_at(edge).gain;
      std::vector<std::size_t> kept = {0};
      for (std::size_t edge = 1; edge < count; ++edge) {
        const bool goes = gains[edge] < least_gain_ && kept.back() == edges_[edge - 1] &&
                          gains[edge] <= gains[edge + 1];
        if (!goes) kept.push_back(edges_[edge]);
      }
      edges_ = std::move(kept);
    }
  }

  std::vector<ShiftPlace> places_of(const StepFit& fit, std::size_t start, std::size_t end) const {
    constexpr double kNegligible = 15;  // as the logarithm of a likelihood ratio
    std::vector<ShiftPlace> places;
    double evidence = 0;
    for (std::size_t i = start; i < end; ++i) {
      const LogTime& time = times_[i];
      if (i > start && starts_commit(i)) {
        places.push_back({times_[i - 1].commit, time.commit, evidence});
      }
      const double before = fit.before.at(time.machine);
      evidence += loss_of(time, before + fit.size) - loss_of(time, before);
    }
    const double most = std::ranges::max(places, {}, &ShiftPlace::weight).weight;
    std::erase_if(places, [&](const ShiftPlace& p) { return p.weight < most - kNegligible; });
    double sum = 0;
    for (ShiftPlace& place : places) sum += place.weight = std::exp(place.weight - most);
    for (ShiftPlace& place : places) place.weight /= sum;
    return places;
  }

  std::span<const LogTime> times_;
  std::size_t length_;
  double least_gain_;
  std::vector<std::size_t> edges_;  ///< The start, the splits and the end.
};

// The stretches that share no machine. Searched together, a step near the end of one would have to
// pay for a second split, at that end.
std::vector<std::span<const LogTime>> eras_of(std::span<const LogTime> times) {
  std::map<std::size_t, std::size_t> last_figure;
  for (std::size_t i = 0; i < times.size(); ++i) last_figure[times[i].machine] = i;
  std::vector<std::span<const LogTime>> eras;
  for (std::size_t i = 0, start = 0, end = 0; i < times.size(); ++i) {
    end = std::max(end, last_figure.at(times[i].machine));
    if (i < end) continue;
    eras.push_back(times.subspan(start, end + 1 - start));
    start = end + 1;
  }
  return eras;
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

double chance_in_series(double deviations, std::size_t length) {
  return std::min(looks_at(length) * std::erfc(deviations / std::numbers::sqrt2), 1.0);
}

std::vector<LevelShift> find_level_shifts(std::span<const LogTime> times) {
  std::vector<LevelShift> found;
  for (const std::span<const LogTime> era : eras_of(times)) {
    Segmentation segmentation(era, times.size());
    const ByMachine offsets = rough_offsets(era);
    segmentation.split(offsets);
    if (offsets.size() > 1) segmentation.split(segmentation.offsets());
    segmentation.add_shifts(found);
  }
  return found;
}

}  // namespace flopgate
