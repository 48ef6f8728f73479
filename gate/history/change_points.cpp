#include "history/change_points.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace flopgate {
namespace {

// Smaller steps come and go with the layout of the code.
constexpr double kLeastStep = 0.01;

// A paired ratio's logarithm.
struct Jump {
  std::size_t first;
  double size;
  double error;
  bool fails_gate;

  // Minus the logarithm of its likelihood, if the truth is `step`. An outlier counts little.
  double loss(double step) const {
    constexpr double kMostErrors = 3;
    return std::pow(std::min(std::abs(size - step) / error, kMostErrors), 2) / 2;
  }
};

// The chance that any ratio of a series lies so many errors out. A short series counts as 200.
double chance_in_series(double errors, std::size_t length) {
  constexpr std::size_t kLeastLength = 200;
  const auto looks = static_cast<double>(std::max(length, kLeastLength));
  return std::min(looks * std::erfc(errors / std::numbers::sqrt2), 1.0);
}

// Records of one commit share its layout, so they count as one.
std::vector<LogTime> one_for_each_commit_and_machine(const std::vector<LogTime>& times) {
  std::vector<LogTime> merged;
  for (std::size_t i = 0; i < times.size();) {
    const std::size_t commit = times[i].commit;
    std::map<std::size_t, std::vector<double>> values;
    for (; i < times.size() && times[i].commit == commit; ++i) {
      values[times[i].machine].push_back(times[i].value);
    }
    for (auto& [machine, some] : values)
      merged.push_back({commit, machine, median(std::move(some))});
  }
  return merged;
}

// Relinking alone moves a time, by more than an interval shows. It does so both ways, so the nearer
// quartile tells how far, and a run of real slowdowns is not taken for it.
double usual_jump(const std::vector<PairedRatio>& ratios) {
  constexpr std::size_t kEnoughRatios = 8;
  constexpr double kDeviationsPerQuartile = 1.4826;
  constexpr double kLeast = 0.002;
  constexpr double kMost = 0.03;  // beyond it, most commits are real changes
  if (ratios.size() < kEnoughRatios) return 2 * kLeast;
  std::vector<double> sizes;
  sizes.reserve(ratios.size());
  for (const PairedRatio& paired : ratios) sizes.push_back(std::log(paired.ratio));
  std::ranges::sort(sizes);
  const std::size_t quarter = (sizes.size() - 1) / 4;
  const double nearer = std::min(-sizes[quarter], sizes[sizes.size() - 1 - quarter]);
  return std::clamp(kDeviationsPerQuartile * nearer, kLeast, kMost);
}

// A ratio may reach back over commits that were broken then, and have been measured since.
Jump rest_of(Jump jump, const std::map<std::size_t, Jump>& earlier) {
  for (auto inner = earlier.lower_bound(jump.first); inner != earlier.end(); ++inner) {
    jump.first = inner->first + 1;
    jump.size -= inner->second.size;
    jump.error = std::hypot(jump.error, inner->second.error);
    jump.fails_gate = false;
  }
  return jump;
}

// For each commit, the middle one of its ratios.
std::map<std::size_t, Jump> jumps_of(std::vector<PairedRatio> ratios) {
  constexpr double kErrorsInHalfAnInterval = 2.5;
  const double usual = usual_jump(ratios);
  std::ranges::sort(ratios, {}, [](const PairedRatio& r) { return std::pair(r.commit, r.ratio); });
  std::map<std::size_t, Jump> jumps;
  for (auto at = ratios.begin(); at != ratios.end();) {
    const auto end =
        std::find_if(at, ratios.end(), [&](auto& r) { return r.commit != at->commit; });
    const PairedRatio& middle = at[(end - at - 1) / 2];
    const double size = std::log(middle.ratio);
    const double low = std::log(middle.interval.low);
    const double high = std::log(middle.interval.high);
    const double margin = std::max((high - low) / 2, size > 0 ? size - low : high - size);
    const double error = std::max(margin / kErrorsInHalfAnInterval, usual);
    const Jump whole{middle.first, size, error, middle.fails_gate};
    jumps.emplace_hint(jumps.end(), middle.commit, rest_of(whole, jumps));
    at = end;
  }
  return jumps;
}

// Leaves in `jumps` what the steps do not explain.
std::vector<TimeStep> take_paired_steps(std::map<std::size_t, Jump>& jumps) {
  constexpr double kGateFalseAlarmRate = 0.001;
  std::vector<TimeStep> steps;
  for (auto& [commit, jump] : jumps) {
    const double size = std::abs(jump.size);
    double chance = chance_in_series(size / jump.error, jumps.size());
    if (jump.fails_gate) chance = std::min(chance, kGateFalseAlarmRate);
    if (chance > kFalseChangeRisk || size < kLeastStep) continue;
    steps.push_back({commit, jump.first, commit, jump.size, chance, true});
    jump.size = 0;
  }
  return steps;
}

std::vector<LogTime> without_steps(std::vector<LogTime> times, const std::vector<TimeStep>& steps) {
  double level = 0;
  auto next = steps.begin();
  for (LogTime& time : times) {
    for (; next != steps.end() && next->commit <= time.commit; ++next) level += next->size;
    time.value -= level;
  }
  return times;
}

// A paired step's size is a little off, which a long series would show as a second step. So after
// each, every machine counts as a new one.
std::vector<LogTime> with_levels_freed(std::vector<LogTime> times,
                                       const std::vector<TimeStep>& steps) {
  const std::size_t machines = std::ranges::max(times, {}, &LogTime::machine).machine + 1;
  for (LogTime& time : times) {
    const auto later = std::ranges::upper_bound(steps, time.commit, {}, &TimeStep::commit);
    time.machine += machines * static_cast<std::size_t>(later - steps.begin());
  }
  return times;
}

// Weighs each place by what was measured in pairs across it. The sum of the weights is then the
// odds of a change of code over a machine that changed speed under the same name.
double weigh_by_pairs(LevelShift& shift, const std::map<std::size_t, Jump>& jumps) {
  double odds = 0;
  for (ShiftPlace& place : shift.places) {
    const auto found = jumps.find(place.commit);
    if (found != jumps.end() && found->second.first <= place.from + 1) {
      place.weight *= std::exp(found->second.loss(0) - found->second.loss(shift.size));
    }
    odds += place.weight;
  }
  return odds;
}

const ShiftPlace& place_at(const LevelShift& shift, double weight) {
  for (const ShiftPlace& place : shift.places) {
    if ((weight -= place.weight) <= 0) return place;
  }
  return shift.places.back();
}

ByMachine machine_levels(const std::vector<LogTime>& times) {
  std::map<std::size_t, std::vector<double>> values;
  for (const LogTime& time : times) values[time.machine].push_back(time.value);
  ByMachine levels;
  for (auto& [machine, some] : values) levels[machine] = median(std::move(some));
  return levels;
}

}  // namespace

TimeSteps find_time_steps(const std::vector<LogTime>& times,
                          const std::vector<PairedRatio>& ratios) {
  constexpr double kLeastOdds = 0.5;  // no pairs at all give 1
  if (times.empty()) return {};
  std::map<std::size_t, Jump> jumps = jumps_of(ratios);
  TimeSteps found{take_paired_steps(jumps)};
  std::vector<LogTime> rest = without_steps(one_for_each_commit_and_machine(times), found.steps);
  LevelShifts levels = find_level_shifts(with_levels_freed(rest, found.steps));
  found.is_restless = levels.is_restless;

  std::vector<TimeStep> shifts;
  for (LevelShift& shift : levels.shifts) {
    const double odds = weigh_by_pairs(shift, jumps);
    if (odds < kLeastOdds || std::abs(shift.size) < kLeastStep) continue;
    shifts.push_back({place_at(shift, 0.5 * odds).commit, place_at(shift, 0.025 * odds).from + 1,
                      place_at(shift, 0.975 * odds).commit, shift.size, shift.chance, false});
  }
  std::ranges::sort(shifts, {}, &TimeStep::commit);
  found.levels = machine_levels(without_steps(std::move(rest), shifts));
  found.steps.insert(found.steps.end(), shifts.begin(), shifts.end());
  std::ranges::stable_sort(found.steps, {}, &TimeStep::commit);
  return found;
}

}  // namespace flopgate
